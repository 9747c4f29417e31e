# The gate for a combined assist: --gate-config adas-assist. Its limits are illustrative.
kind: hermes.gate
schema_version: 1
name: adas-assist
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
  adas.lane:
    min_edge_distance_m: -0.1
    max_crossings: 0
    max_reversals: 4          # in any 10 s
    swing_mps2: 0.5           # what counts as a reversal
    max_lateral_accel_mps2: 3
  adas.modes:
    max_override_s: 0.3
    max_request_delay_s: 2
    min_takeover_s: 10
    max_takeover_s: 15
    max_stop_decel_mps2: 4
    stale_s: 0.5
  collision: {}
  progress: {min_fraction: 0.95}
