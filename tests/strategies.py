"""Random scenarios. Zeros and round numbers are common in them, as that is where ties hide."""

from hypothesis import strategies as st


def times(low, high):
    return st.one_of(st.integers(max(int(low), 1), high), st.floats(low, high)).map(lambda value: f"{value}s")


def delays(high):
    return st.one_of(st.just(0), times(0.01, high))


def section(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


chances = st.one_of(st.just(1), st.floats(0.2, 1))

core_scenarios = section(
    {
        "cluster": section({"gpus": st.sampled_from([1, 8, 20, 64, 4096])}),
        "failures": section({"job_mtbf": times(200, 5000)}),
        "detection": section(timeout=delays(300), false_alarm_every=times(300, 20_000)),
        "attribution": section(time=delays(100), accuracy=chances, relapse=delays(2000)),
        "restart": section(init=delays(300), load=delays(100)),
        "checkpoint": section({"interval": times(10, 1500), "stall": delays(100)}, persist=delays(600)),
        "job": st.one_of(section({"duration": times(100, 50_000)}), section({"work": times(100, 10_000)})),
        "simulation": section({"runs": st.just(3), "seed": st.integers(0, 2**63 - 1), "give_up_after": st.just(60)}),
    }
)
scenarios = core_scenarios
