name: rear
description: The ego closes on a target that stands, or moves steadily the same way.
parameters:
  speed_kph: 50.0
  target_kph: 0.0
  impact_percent: 50.0   # the target's centre across the ego's width, from its right side
  ttc_s: 6.0
  driver_brakes: false   # at 0.4 g, one second after the warning
  kind: car
  length_m: 4.02
  width_m: 1.71
  height_m: 1.43
  ego_width_m: 1.8
constraints: ["${$speed_kph > $target_kph}"]
variables: {manual: $driver_brakes}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    kind: $kind
    box: {length_m: $length_m, width_m: $width_m, height_m: $height_m}
    gap_m: ${$ttc_s * ($speed_kph - $target_kph) / 3.6}
    offset_m: ${($impact_percent / 100 - 0.5) * $ego_width_m}
    speed_mps: ${$target_kph / 3.6}
events:
  - name: driver-brakes
    when:
      type: all
      of: [{type: variable, name: manual, value: true}, {type: warning, delay_s: 1}]
    actions:
      - {type: speed, actor: ego, to_mps: 0, rate_mps2: 0.4 g}
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
duration_s: ${$ttc_s + 1.5}
