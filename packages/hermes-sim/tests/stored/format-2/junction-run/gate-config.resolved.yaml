kind: hermes.gate
schema_version: 1
name: driving
verifiers:
  collision: {max_impact_speed_mps: 0.0}
  boundary: {min_margin_m: 0.0}
  progress: {min_fraction: 0.95}
  comfort:
    max_decel_mps2: 4.0
    max_accel_mps2: 3.0
    max_lateral_accel_mps2: 4.0
    max_jerk_mps3: 6.0
  latency: {max_observation_age_s: 0.5}
severity: {}
