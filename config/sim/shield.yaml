# The deterministic shield's defaults, all illustrative.
kind: hermes.shield
schema_version: 1
ttc_s: 2.0
actuation_delay_s: 0.25
ttc_decel_mps2: 6
standoff_m: 2
max_observation_age_s: 0.2
speed_cap_mps: 130 km/h
gentle_decel_mps2: 3
boundary_margin_m: 0.3
