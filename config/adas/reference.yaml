# The defaults of --policy adas, all illustrative. Pass a copy with --policy-config.
kind: hermes.adas-controller
schema_version: 1
perception:
  confirm_s: 0.06           # an object must be seen this long before it counts
  stale_s: 0.5              # older input starts nothing; a stop that has begun goes on
  side_margin_m: 0.2        # added to each side of the car
  steering_preview_s: 0.4   # below 9 m/s, how long a wheel being turned in is expected to go on
fcw:
  enabled: true
  advisory_lead_s: 1.3      # warning 1, this long before partial braking would begin
  urgent_lead_s: 0.9        # warning 2
  hold_s: 0.5
aeb:
  enabled: true
  partial_at: 0.55          # begin when stopping needs this share of the brakes
  full_at: 0.7
  partial_braking: 0.45     # the share that partial braking uses
  standoff_m: 1.0           # aim to stay this far back
  oncoming_ttc_s: 0.9       # oncoming traffic may still steer away, so brake late for it
  keep_clear_m: 0           # brake for anything ahead within this range, wherever it is heading
  min_speed_mps: 0.3        # below it nothing starts; a stop that would end below it is finished
  hold_s: 0.5
