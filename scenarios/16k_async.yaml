description: 16,384 GPUs at Llama 3's failure rate, with asynchronous checkpoints and imperfect attribution.
assumed: [failures.observed, attribution, restart, checkpoint.stall, checkpoint.persist]
cluster:
  gpus: 16384           # Llama 3 405B (arXiv 2407.21783, 3.3.4)
failures:
  observed: {failures: 419, gpus: 16384, over: 54d}   # Llama 3's unexpected interruptions (arXiv 2407.21783, 3.3.4)
detection:
  timeout: 10m          # PyTorch's default timeout for NCCL
attribution:
  time: 2m              # assumption
  accuracy: 0.9         # assumption, near Minder's precision of 0.904 (arXiv 2411.01791)
  relapse: 1m           # assumption
restart:                # assumptions; ByteRobust (arXiv 2509.16293, Table 7) gives 768 s for a requeue at this size
  reschedule: 3m
  init: 3m
  load: 2m
checkpoint:
  interval: optimal
  stall: 10s            # assumption
  persist: 1m           # assumption, near ByteCheckpoint's 51 s (arXiv 2407.20143, second hand)
job:
  duration: 54d         # the length of Llama 3's published snapshot
