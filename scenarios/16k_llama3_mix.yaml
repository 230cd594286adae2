description: 16k_async with the causes of Llama 3's 419 interruptions. The recovery times are assumptions.
extends: 16k_async
assumed: [failures.classes]
failures:
  # The weights are the counts in Table 5 of arXiv 2407.21783. The paper gives no recovery times, so every
  # detection time, accuracy and cure here is an assumption. A class with no detection time hangs until the timeout.
  classes:
    gpu:                  {weight: 148, detection: 30s}
    hbm:                  {weight: 72, detection: 30s}
    software:             {weight: 54, detection: 30s, needs: in_process}
    switch_or_cable:      {weight: 35, accuracy: 0.7}
    host_maintenance:     {weight: 32, detection: 30s}
    sram:                 {weight: 19, detection: 30s}
    gpu_system_processor: {weight: 17}
    nic:                  {weight: 7}
    nccl_watchdog:        {weight: 7, accuracy: 0.7}
    silent_corruption:    {weight: 6, accuracy: 0.5}   # as an interruption only: no checkpoint is spoilt
    thermal:              {weight: 6, detection: 30s}
    ssd:                  {weight: 3, detection: 30s}
    power:                {weight: 3, detection: 30s}
    chassis:              {weight: 2, detection: 30s}
    io_board:             {weight: 2, detection: 30s}
    dependency:           {weight: 2, detection: 30s, needs: full_restart}
    cpu:                  {weight: 2, detection: 30s}
    memory:               {weight: 2, detection: 30s}
