# The gate for ACC: --gate-config adas-acc. Its limits are illustrative.
kind: hermes.gate
schema_version: 1
name: adas-acc
verifiers:
  adas.acc:
    min_time_gap_s: 0.8
    max_time_gap_s: 3         # a lead further off does not excuse driving slowly
    time_gap_s: null          # the gap that the driver chose, to judge the headway error
    max_headway_error_s: 0.3
    max_speed_error_mps: 1
    max_recovery_s: 8
    max_string_gain: 1
    max_accel_mps2: 2         # from 20 m/s; twice this at 5 m/s
    max_decel_mps2: 3.5
    max_jerk_mps3: 2.5        # from 20 m/s; twice this at 5 m/s
  collision: {}
  progress: {min_fraction: 0.95}
