description: 2,048 GPUs on a shared Slurm cluster, with a time limit, preemptions and a queue, and no notice yet.
extends: 16k_async      # Llama 3's per-GPU failure rate; the detection and restart times are its assumptions
assumed: [cluster.gpu_hour_price, recovery, scheduler, checkpoint.stall, job]
cluster:
  gpus: 2048            # assumption
  gpu_hour_price: 2.50  # assumption
recovery:
  replace_node: {time: 2m, success: 0.7}   # assumptions: a restart inside the allocation, which often works
scheduler:              # assumptions, all: `fit --write` takes these from your own sacct records
  time_limit: 24h
  preempt_every: 3d
  queue_wait: {median: 40m, p90: 3h}
checkpoint:
  interval: 1h          # assumption: a common habit
  stall: 20s            # assumption
job:
  work: 14d             # assumption
  step_time: 6s         # assumption
