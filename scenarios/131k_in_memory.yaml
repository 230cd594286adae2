description: 16k_in_memory on 131,072 GPUs. That its recovery times hold at this size is an assumption.
extends: 16k_in_memory
cluster:
  gpus: 131072          # the largest size that Meta projects (arXiv 2410.21680, second hand)
checkpoint:
  memory:
    interval: 24s       # assumption, near Young's interval for this stall
