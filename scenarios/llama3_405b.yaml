description: Llama 3 405B's tokens on 16,384 H100s, with work and checkpoint times derived. Recovery and price are assumptions.
extends: 16k_async        # its size and failure rate are Llama 3's; its detection, attribution and restart are assumptions
assumed: [cluster.gpu_hour_price, workload.tflops, workload.bytes_per_parameter, storage]
cluster:
  gpu_hour_price: 2.50    # assumption
  currency: $
workload:                 # arXiv 2407.21783
  parameters: 405B
  tokens: 15.6T
  batch_tokens: 16Mi      # assumption: the last and largest of its batch sizes, throughout
  gpu: h100
  tflops: 400             # what the paper reports on 16,384 GPUs
  bytes_per_parameter: 14 # assumption: Adam's state as Megatron-LM saves it
storage:
  write: 2TB/s            # its storage's sustained rate (3.3.1); that one job gets it all is an assumption
  staging: 1.1GB/s        # assumption, from ByteCheckpoint's 0.59 s for 405B on 8,960 GPUs (arXiv 2407.20143, second hand)
