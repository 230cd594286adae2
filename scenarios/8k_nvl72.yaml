description: 8,192 GB200s in 132 NVL72 racks, using 16 of each rack's 18 trays. No figure here is measured on such racks.
assumed: [cluster.repair_time, cluster.gpu_hour_price, failures, detection, attribution, restart, workload.mfu, storage]
cluster:
  gpus: 8192              # assumption: 128 racks of 64
  gpus_per_node: 4        # a tray (NVIDIA's multi-node tuning guide)
  racks:
    nodes: 18             # the same guide
    used: 16              # as in a job of marin-community/marin (its issues 8506 and 8870)
    spare: 4              # assumption
  repair_time: 24h        # assumption: illustrative in Meta's "Sparing Strategies" (MLSys 2026)
  gpu_hour_price: 5.00    # assumption
  currency: $
failures:
  # Assumptions, illustrative in that paper: 20,000 h for two GPUs, and 10,000 h for a rack, here of 64 GPUs in use.
  gpu_mtbf: 37650h
  classes:
    tray: {weight: 16}    # assumption, from those two rates
    rack: {weight: 1, blast_nodes: rack}   # assumption, likewise
detection:
  timeout: 60s            # assumption: illustrative in that paper
attribution:
  time: 30s               # assumption
restart:
  init: 6m                # assumption: that paper's whole restart, to which the load is added
workload:                 # assumptions: Llama 3 405B's size and tokens (arXiv 2407.21783), on other GPUs
  parameters: 405B
  tokens: 15.6T
  batch_tokens: 16Mi
  gpu: gb200
  mfu: 35%
storage:                  # assumptions, as in llama3_405b
  write: 2TB/s
  staging: 1.1GB/s
limits:
  gpus: 9504              # assumption: the fleet is these 132 racks
