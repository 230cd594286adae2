description: The textbook case. 16,384 GPUs that stop for the whole of each checkpoint.
assumed: [failures.gpu_mtbf, restart, checkpoint.stall]
cluster:
  gpus: 16384           # Llama 3 405B (arXiv 2407.21783, 3.3.4)
failures:
  gpu_mtbf: 50800h      # Llama 3's 419 interruptions in 54 days, rounded (arXiv 2407.21783)
detection:
  timeout: 10m          # PyTorch's default timeout for NCCL
restart:
  reschedule: 10m       # assumption: the whole restart, not split into parts
checkpoint:
  interval: optimal
  stall: 2m             # assumption
job:
  duration: 54d         # the length of Llama 3's published snapshot
