# The default gate for a log on a road. Its limits are illustrative: copy it and set your own.
kind: hermes.gate
schema_version: 1
name: recorded-road
verifiers:
  collision: {}
  boundary: {min_margin_m: 0}
  comfort: {max_decel_mps2: 4, max_accel_mps2: 3, max_lateral_accel_mps2: 4, max_jerk_mps3: 6}
