name: head-on-lane-change
description: An oncoming car pulls out from behind another, into the ego's lane.
parameters:
  speed_kph: 50.0
  target_kph: 50.0
  faster_kph: 0.0        # added to the speed of both oncoming cars
  impact_percent: 50.0   # the target's centre across the ego's width, from its right side
  change_m: 44.0         # the length of the lane change, which is 3.5 m wide
  bend_per_m: 0.0076     # the curvature of its two arcs
  left_s: 1.5            # the time to collision at its end
  ttc_s: 6.0
  light_lux: 100000.0
  ego_width_m: 1.8
  pace_mps: ${($target_kph + $faster_kph) / 3.6}
  arc_m: ${$change_m / 2 - sqrt(max(pow($change_m, 2) / 4 - 3.5 / $bend_per_m, 0))}
  start_gap_m: ${$ttc_s * ($speed_kph / 3.6 + $pace_mps)}
  start_offset_m: ${3.5 + ($impact_percent / 100 - 0.5) * $ego_width_m}
weather: {light_lux: $light_lux}
road: {lanes: 1, oncoming_lanes: 2}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    box: {length_m: 4.02, width_m: 1.71, height_m: 1.43}
    gap_m: $start_gap_m
    offset_m: $start_offset_m
    heading_rad: 180 deg
    speed_mps: $pace_mps
  overtaken:
    box: {length_m: 4.02, width_m: 1.71, height_m: 1.43}
    gap_m: ${$start_gap_m - $target_kph / 3.6 - 4.02}
    offset_m: $start_offset_m
    heading_rad: 180 deg
    speed_mps: $pace_mps
init:
  - type: trajectory
    actor: target
    trajectory:
      type: clothoids
      segments:
        - {length_m: "${($ttc_s - $left_s) * $pace_mps - $change_m}"}
        - {length_m: $arc_m, curvature_per_m: $bend_per_m}
        - {length_m: "${max($change_m - 2 * $arc_m, 0.001)}"}
        - {length_m: $arc_m, curvature_per_m: "${-$bend_per_m}"}
        - {length_m: 1000}
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
# The target alone closes the last 4 s in this time, so no slowing outlasts the run.
duration_s: ${$ttc_s + 0.5 + 4 * $speed_kph / 3.6 / $pace_mps}
