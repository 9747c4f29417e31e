name: rear-braking
description: The target ahead, at the ego's speed, brakes to a stop.
parameters:
  speed_kph: 50.0
  gap_m: 12.0
  decel_g: {default: 0.4, min: 0.01}
  impact_percent: 50.0   # the target's centre across the ego's width, from its right side
  driver_brakes: false   # at 0.4 g, one second after the warning
  light_lux: 100000.0
  kind: car
  length_m: 4.02
  width_m: 1.71
  height_m: 1.43
  ego_width_m: 1.8
weather: {light_lux: $light_lux}
variables: {manual: $driver_brakes}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    kind: $kind
    box: {length_m: $length_m, width_m: $width_m, height_m: $height_m}
    gap_m: $gap_m
    offset_m: ${($impact_percent / 100 - 0.5) * $ego_width_m}
    speed_mps: ${$speed_kph / 3.6}
events:
  - name: target-brakes
    when: {type: time, value_s: 3}
    actions:
      - {type: speed, actor: target, to_mps: 0, rate_mps2: "${$decel_g * 9.80665}"}
  - name: driver-brakes
    when:
      type: all
      of: [{type: variable, name: manual, value: true}, {type: warning, delay_s: 1}]
    actions:
      - {type: speed, actor: ego, to_mps: 0, rate_mps2: 0.4 g}
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
duration_s: ${3 + $speed_kph / 3.6 / ($decel_g * 9.80665)}
