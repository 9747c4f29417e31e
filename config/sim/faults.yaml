# Faults to add to any scenario with --faults. Each must fire, or the verdict is HOLD.
kind: hermes.faults
schema_version: 1
observation_delay_s: 100 ms
dropout: [{start_s: 1, duration_s: 0.3}]
range_noise_m: 0.5
