description: 1,024 GPUs of spot capacity, which the cloud takes back whole, at two minutes' notice.
extends: 16k_async      # Llama 3's per-GPU failure rate; the other times are its assumptions
assumed: [cluster.gpu_hour_price, recovery, scheduler, job]
cluster:
  gpus: 1024            # assumption
  gpu_hour_price: 1.00  # assumption: 60% off the 2.50 of the other scenarios
recovery:
  replace_node: {time: 4m}   # assumption: a fault does not cost the capacity
scheduler:
  preempt_every: 8h     # assumption: it differs by region, size and week
  preempt_notice: 2m    # AWS's notice for spot instances (its docs). Google's is 30 s
  queue_wait: {median: 30m, p90: 3h}   # assumptions: the wait for capacity to come back
checkpoint:
  interval: 20m         # assumption
job:
  work: 14d             # assumption
  step_time: 6s         # assumption
