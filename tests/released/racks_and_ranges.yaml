# The keys that release 2.0.0 added to format 1.
assumed: [restart]
cluster:
  gpus: 1024
  gpus_per_node: 4
  racks: {nodes: 18, used: 16, spare: 2}
  repair_time: 1d
failures:
  gpu_mtbf: 5y
  drift: 2.5
  crash_after: 650 steps
  classes:
    rack: {blast_nodes: rack}
attribution:
  time: {median: 1m, p90: 5m}
restart:
  init: 2m to 8m
workload: {parameters: 10B, tokens: 1T, batch_tokens: 4M, gpu: gb200, mfu: 40%}
storage: {write: 10GB/s}
job: {done: 40%, framework: megatron-bridge}
limits: {gpus: 2048, gpus_multiple_of: 256, stored: 10TB, written_a_day: 100TB}
measured: {over: 3d, useful: 0.8, checkpoint_stall: 0.05, lost_work: 0.05, down: 0.05, slowdown: 0.05}
