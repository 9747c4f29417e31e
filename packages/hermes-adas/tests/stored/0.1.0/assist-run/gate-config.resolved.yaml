kind: hermes.gate
schema_version: 1
name: adas-assist
verifiers:
  adas.acc:
    min_time_gap_s: 0.8
    max_time_gap_s: 3.0
    max_headway_error_s: 0.3
    max_speed_error_mps: 1.0
    max_recovery_s: 8.0
    max_string_gain: 1.0
    max_accel_mps2: 2.0
    max_decel_mps2: 3.5
    max_jerk_mps3: 2.5
  adas.lane:
    min_edge_distance_m: -0.1
    max_crossings: 0
    max_reversals: 4
    swing_mps2: 0.5
    max_lateral_accel_mps2: 3.0
  adas.modes:
    max_override_s: 0.3
    max_request_delay_s: 2.0
    min_takeover_s: 10.0
    max_takeover_s: 15.0
    max_stop_decel_mps2: 4.0
    stale_s: 0.5
  collision: {max_impact_speed_mps: 0.0}
  progress: {min_fraction: 0.95}
severity: {}
