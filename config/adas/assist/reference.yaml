# The reference assist: --policy adas --policy-config config/adas/assist/reference.yaml
# These are the defaults of each section, all illustrative. FCW and AEB are in ../reference.yaml.
kind: hermes.adas-controller
schema_version: 1
acc:
  enabled: true
  time_gap_s: 1.6               # on top of the standstill gap
  standstill_gap_m: 3.0
  gap_gain: 0.2                 # m/s2 for each metre of gap error
  speed_gain: 0.6               # m/s2 for each m/s by which the lead is faster
  anticipation_s: 2.0           # follow what will be in the lane this soon
  max_accel_mps2: 1.5
  max_decel_mps2: 3.4           # anything harder is left to AEB
  max_jerk_mps3: 2.4
  curve_accel_mps2: 2.5         # slow down in a bend that needs more than this
lane:
  enabled: true
  function: centring            # or keeping, or warning
  warning_preview_s: 0.5        # warn if a wheel will be within the margin of the edge this soon
  warning_margin_m: 0.1
  keeping_preview_s: 0.7        # the same, for steering back
  keeping_margin_m: 0.15
  frequency_radps: 1.2          # the steering settles like a spring
  damping: 0.9
  max_lateral_accel_mps2: 2.95
  bridge_s: 1.5                 # without `combined`: steer on for this long without markings
combined:
  enabled: true
  max_speed_mps: 130 km/h
  min_radius_m: 100
  min_lane_width_m: 2.5
  degraded_s: 1.5               # outside the domain for this long, it asks for a takeover
  takeover_s: 10                # and after this long without one, it stops
  stop_decel_mps2: 2.0
