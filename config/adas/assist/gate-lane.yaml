# The gate for lane support: --gate-config adas-lane. Its limits are illustrative.
kind: hermes.gate
schema_version: 1
name: adas-lane
verifiers:
  adas.lane:
    min_edge_distance_m: -0.1
    max_crossings: 0
    max_reversals: 4          # in any 10 s
    swing_mps2: 0.5           # what counts as a reversal
    max_lateral_accel_mps2: 3
  collision: {}
  progress: {min_fraction: 0.95}
