"""The simulator held against a real PyTorch job. docs/validation.md has the result.

The job is two DDP workers on gloo under torchrun, with asynchronous distributed checkpoints. Sleeps
stand in for a GPU's step, for staging and for a slow file system. Start-up, the collective's
timeout, teardown, and the checkpoint's commit and load are PyTorch's own.

1. A calibration runs, and `measure --write` turns its log into a scenario.
2. `run` replays the trial's faults in that scenario. The prediction is printed before the trial.
3. The trial runs. Its goodput comes from a record that the job keeps apart from its log.

It listens on loopback only, signals only its own processes, and has been tried on Linux only. Keep
the machine quiet, as load can double a restart. `--smoke` only tries the set-up, in 4 minutes.

The model leaves out three things that this job does. A kill during a freeze can end the wait early.
A write can outlive a freeze, if the frozen worker has done its part. Steps vary in length.
"""
