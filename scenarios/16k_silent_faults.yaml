description: 16k_async with stragglers that slow the job, and silent corruption that voids checkpoints.
extends: 16k_async
assumed: [failures, job.step_time]
failures:
  # Llama 3's 419 interruptions (arXiv 2407.21783, Table 5), and 50 stragglers more, which is an assumption.
  observed: {failures: 469}
  classes:
    crash: {weight: 413}
    straggler:
      weight: 50
      # Greyhound (ATC 2025, second hand) has stragglers last 72 min and delay a job by 34.6%, on average.
      # Taking that as the delay while one lasts is an assumption, and so is the spread.
      slowdown: 26%
      detection: {median: 40m, p90: 160m}
    corruption:
      weight: 6         # Llama 3's count: one in 3.5 million GPU-hours
      corrupts: true
      detection: {median: 2h, p90: 12h}   # assumptions
checkpoint:
  interval: 8m          # assumption, near the best for 16k_async
job:
  step_time: 6s         # assumption
