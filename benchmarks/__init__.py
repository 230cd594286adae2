"""Speed and memory against their targets: `make bench`, or `make bench ARGS=simpy` for one group."""
