description: 131,072 GPUs in 16 replicas. One that is hit drops out, and the others go on, as in torchft.
extends: 16k_async      # Llama 3's per-GPU failure rate; the other times are its assumptions
assumed: [attribution, recovery, job.step_time]
cluster:
  gpus: 131072          # the largest size that Meta projects (arXiv 2410.21680, second hand)
detection:
  timeout: 1m           # assumption, at the top of the 2 to 60 s of ByteRobust's health checks (arXiv 2509.16293)
attribution:
  time: 30s             # assumption: the health check names the node
recovery:
  drop_replica:
    gpus: 8192          # assumption, near FT-HSDP's 12 replicas (arXiv 2602.00277, second hand)
    time: 90s           # assumption: with detection and attribution, that paper's stop of 3 min
    back_after: 510s    # its replica is back 7 min after the stop
    success: 0.98       # assumption
    overhead: 3%        # assumption; torchft's issue tracker has cases of over 10% (second hand)
job:
  step_time: 6s         # assumption
