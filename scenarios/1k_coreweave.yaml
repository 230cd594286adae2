description: 1,024 GPUs at the failure rate that CoreWeave reports for its own platform.
extends: 16k_async      # the recovery and checkpoint times are that scenario's assumptions
assumed: [failures.gpu_mtbf]
cluster:
  gpus: 1024            # the size in CoreWeave's 2025 benchmark report (second hand)
failures:
  gpu_mtbf: 3748.25d    # the same report: a vendor's figure, so measure your own
