description: 16k_blocking on 131,072 GPUs, where Young's formula says 0.
extends: 16k_blocking   # the rate and the times, with their sources, are that scenario's
cluster:
  gpus: 131072          # the largest size that Meta projects (arXiv 2410.21680, second hand)
