description: 16k_async with a finite spare pool, slow repairs, pauses that can trip the timeout, and a price.
extends: 16k_async
assumed: [cluster.repair_time, cluster.gpu_hour_price, detection.pauses, job.step_time]
cluster:
  spare_nodes: 64       # assumption: enough for 54 days from a full pool, but not for good
  repair_time: {median: 20.4h, p90: 311h}   # the InfiniteHBD trace; this lognormal's mean, 195 h, is above its 133 h
  gpu_hour_price: 2.50  # assumption
detection:
  pauses: {every: 1h, median: 10s, p90: 40s}   # assumptions: no source gives the lengths of healthy pauses
job:
  step_time: 6s         # assumption
