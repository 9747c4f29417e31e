name: crossing-obstructed
description: A pedestrian or cyclist crosses from behind two parked cars.
parameters:
  speed_kph: 40.0
  target_kph: 5.0
  faster_kph: 0.0        # added to the target's speed, with the meeting kept
  impact_percent: 50.0   # where its centre meets an unbraked ego, across the ego's width from the right
  side: 1                # 1 from the right, -1 from the left
  start_m: 4.0           # from the middle of the ego's path
  run_up_m: 1.0          # the distance in which it reaches its speed
  nearer_percent: 0.0    # it starts this much nearer to the meeting
  skew_deg: 0.0          # turns its path to the left, about the meeting
  ttc_s: 6.0
  light_lux: 100000.0
  kind: pedestrian
  length_m: 0.6
  width_m: 0.5
  height_m: 1.8
  ego_width_m: 1.8
  line_m: ${$ttc_s * $speed_kph / 3.6}
  across_m: ${$start_m + $side * ($impact_percent / 100 - 0.5) * $ego_width_m}
  travel_m: ${$across_m * (1 - $nearer_percent / 100)}
  skew_rad: ${$skew_deg * pi / 180}
  set_off_s: ${$ttc_s - ($travel_m + $run_up_m) * 3.6 / ($target_kph + $faster_kph)}
  parked_across: 0       # 0: the cars stand along the road; 1: along the path of the target
  parked_back_m: 1.0     # from the cars to the path of the target
  parked_out_m: 1.0      # from the side of the ego to the cars
  parked_apart_m: 1.0
  parked_height_m: 1.5
  parked_long_m: ${4.4 - 2.6 * $parked_across}
  parked_wide_m: ${1.8 + 2.6 * $parked_across}
  parked_gap_m: ${$line_m - $parked_back_m - $parked_long_m}
  parked_offset_m: ${$ego_width_m / 2 + $parked_out_m + $parked_wide_m / 2}
constraints: ["${$set_off_s >= 0}"]
weather: {light_lux: $light_lux}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    kind: $kind
    box: {length_m: $length_m, width_m: $width_m, height_m: $height_m}
    gap_m: ${$line_m + $side * $travel_m * sin($skew_rad)}
    offset_m: ${-$side * ($start_m - ($across_m - $travel_m * cos($skew_rad)))}
    heading_rad: ${$side * pi / 2 + $skew_rad}
  first_parked:
    box: {length_m: 4.4, width_m: 1.8, height_m: $parked_height_m}
    gap_m: $parked_gap_m
    offset_m: ${-$side * $parked_offset_m}
    heading_rad: ${$parked_across * pi / 2}
  second_parked:
    box: {length_m: 4.4, width_m: 1.8, height_m: $parked_height_m}
    gap_m: ${$parked_gap_m - (1 - $parked_across) * (4.4 + $parked_apart_m)}
    offset_m: ${-$side * ($parked_offset_m + $parked_across * (4.4 + $parked_apart_m))}
    heading_rad: ${$parked_across * pi / 2}
events:
  - name: set-off
    when: {type: time, value_s: $set_off_s}
    actions:
      - {type: speed, actor: target, to_mps: "${($target_kph + $faster_kph) / 3.6}", distance_m: $run_up_m}
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
duration_s: ${$ttc_s + 2}
