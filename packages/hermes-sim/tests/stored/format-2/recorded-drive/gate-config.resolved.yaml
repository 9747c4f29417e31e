kind: hermes.gate
schema_version: 1
name: recorded
verifiers:
  collision: {max_impact_speed_mps: 0.0}
  comfort:
    max_decel_mps2: 4.0
    max_accel_mps2: 3.0
    max_lateral_accel_mps2: 4.0
    max_jerk_mps3: 6.0
severity: {}
