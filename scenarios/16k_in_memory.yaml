description: 16,384 GPUs with health checks, the full recovery ladder, and restore from a peer's memory.
extends: 16k_async      # the size, the failure rate, the timeout, the accuracy and the duration
assumed: [failures.classes, attribution, restart, recovery, checkpoint, job.step_time]
failures:
  # Weights: Llama 3's counts (arXiv 2407.21783, Table 5), of which 9.9% are taken as hangs (ByteRobust,
  # arXiv 2509.16293, Table 1). Health checks notice the others in 2 to 60 s (its Table 3); 30 s is an assumption.
  classes:
    hardware: {weight: 320, detection: 30s}
    software: {weight: 54, detection: 30s, needs: in_process}
    hang: {weight: 41}                                   # noticed at the timeout
    rack: {weight: 4, detection: 30s, blast_nodes: 16}   # assumption: a switch takes whole replica groups with it
attribution:
  time: 30s             # assumption: the health check names the node
restart:
  reschedule: 768s      # a full requeue at 16K GPUs (ByteRobust, Table 7)
  init: 0               # taken as part of that figure
  load: 129s            # ByteCheckpoint, arXiv 2407.20143 (second hand)
recovery:
  in_process: {time: 20s, success: 0.9}      # assumptions
  replace_node: {time: 65s, success: 0.95}   # a restart in place at 16K GPUs (ByteRobust, Table 7); the chance is an assumption
checkpoint:
  interval: optimal
  stall: 0.59s          # ByteCheckpoint (second hand)
  persist: 51s          # the same
  memory:
    interval: 1m        # assumption
    stall: 0.2s         # assumption, within ByteRobust's 0.01 to 1.84 s (Table 8)
    load: 5s            # assumption
    replicas: 2         # assumption
job:
  step_time: 6s         # assumption
