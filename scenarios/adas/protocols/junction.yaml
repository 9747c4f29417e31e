name: junction
description: A car or motorcycle crosses the ego's straight path at a steady speed.
parameters:
  speed_kph: 40.0
  target_kph: 40.0
  faster_kph: 0.0        # added to the target's speed, with the meeting kept
  side: 1                # 1 from the right, -1 from the left
  on_side: false         # its front meets the ego's side at 90% of the length, and not its side the front
  parked: true           # three cars beside the ego's path hide the approach
  ttc_s: 6.0
  light_lux: 100000.0
  kind: car
  length_m: 4.02
  width_m: 1.71
  height_m: 1.43
  ego_width_m: 1.8
  ego_length_m: 4.5
  pace_mps: ${($target_kph + $faster_kph) / 3.6}
  # A car is hit at 75% of its length.
  start_m: ${$ttc_s * $pace_mps + $length_m / 4 + $on_side * ($length_m / 4 + $ego_width_m / 2)}
  parked_back_m: ${22.5 + 1.5 * $side}                 # from the target's path to the first of them
  parked_aside_m: ${$side * ($start_m - 4.65) + 1.75}  # their sides are 2 m to the right or 5.5 m to the left
weather: {light_lux: $light_lux}
variables: {obstructed: $parked}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    kind: $kind
    box: {length_m: $length_m, width_m: $width_m, height_m: $height_m}
    gap_m: ${$ttc_s * $speed_kph / 3.6 - $on_side * (0.1 * $ego_length_m + $width_m / 2)}
    offset_m: ${-$side * $start_m}
    heading_rad: ${$side * pi / 2}
    speed_mps: $pace_mps
  first_parked: {box: {length_m: 4.4, width_m: 1.8, height_m: 1.55}}
  second_parked: {box: {length_m: 4.3, width_m: 1.8, height_m: 1.48}}
  third_parked: {box: {length_m: 4.3, width_m: 1.8, height_m: 1.48}}
events:
  - name: park
    optional: true
    when: {type: variable, name: obstructed, value: true}
    actions:
      - type: teleport
        actor: first_parked
        position: {type: relative, actor: target, axes: world, dx_m: "${-$parked_back_m - 2.2}",
                   dy_m: $parked_aside_m, heading_rad: 0, absolute: true}
      - {type: teleport, actor: second_parked, position: {type: relative, actor: first_parked, dx_m: -5.35}}
      - {type: teleport, actor: third_parked, position: {type: relative, actor: second_parked, dx_m: -5.3}}
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
duration_s: ${$ttc_s + 2}
