name: turning
description: The driver turns at a junction, across a target that goes straight on beside the road.
parameters:
  speed_kph: 10.0
  turn: 1                # 1 to the left, -1 to the right
  target_kph: 30.0
  faster_kph: 0.0        # added to the target's speed, with the meeting kept
  direction: -1          # 1 if the target goes the ego's first way, -1 if it comes the other
  line_m: 1.75           # from the road's centre line to the target's path, on the side of the turn
  further_m: 0.0         # moves that path away from the ego
  impact_percent: 50.0   # where it meets an unbraked ego, across the ego's width from the right
  on_side: false         # instead, along the ego's inner side from the rear
  lead_share: 0.5        # the point that meets the ego: ahead of the target's centre, by its length,
  near_share: 0.5        # and towards the ego, by its width
  start_m: 0.0           # above 0, it stands this far from the meeting and then sets off
  run_up_m: 2.0
  ttc_s: 7.0
  light_lux: 100000.0
  kind: car
  length_m: 4.02
  width_m: 1.71
  height_m: 1.43
  ego_width_m: 1.8
  ego_length_m: 4.5
  ego_front_m: 3.6       # from the rear axle, which follows the path
  # Euro NCAP's paths: a clothoid through entry_deg, an arc, and the same clothoid out.
  radius_m: ${9 - ($turn < 0) + 2.75 * ($speed_kph > 10) + 3 * ($speed_kph > 15)}
  entry_deg: ${20.62 + 2.23 * ($turn < 0) + 0.31 * ($speed_kph > 10) + 0.86 * ($speed_kph > 15)}
  entry_rad: ${$entry_deg * pi / 180}
  entry_m: ${2 * $entry_rad * $radius_m}
  # The arc's centre, from where the turn begins.
  centre_ahead_m: ${$entry_m / 2 * (1 - pow($entry_rad, 2) / 30)}
  centre_aside_m: ${$radius_m + $entry_m * $entry_rad / 12}
  # The point of the ego that is hit: ahead of its axle, and out from the arc's centre.
  hit_ahead_m: ${$ego_front_m - $on_side * (1 - $impact_percent / 100) * $ego_length_m}
  hit_out_m: ${$radius_m - $ego_width_m * (0.5 * $on_side + (1 - $on_side) * $turn * ($impact_percent / 100 - 0.5))}
  # The angle at which that point reaches the target's path.
  path_m: ${$line_m + $further_m + 1.75 * $turn}
  hit_radius_m: ${sqrt(pow($hit_ahead_m, 2) + pow($hit_out_m, 2))}
  angle_rad: ${acos(($centre_aside_m - $path_m + $near_share * $width_m) / $hit_radius_m) - atan($hit_ahead_m / $hit_out_m)}
  # Past the arc's end the ego has turned less than the arc, and runs wide of it.
  past_m: ${max($angle_rad + $entry_rad - pi / 2, 0) * $radius_m}
  wide_m: ${pow($past_m, 2) / (2 * $radius_m * $entry_m) * ($hit_ahead_m + $past_m / 3)}
  straight_m: ${$ttc_s * $speed_kph / 3.6 - $entry_m / 2 - $angle_rad * $radius_m}
  meeting_x_m: ${20 + $straight_m + $centre_ahead_m + ($hit_out_m + $wide_m) * sin($angle_rad) + $hit_ahead_m * cos($angle_rad)}
  pace_mps: ${($target_kph + $faster_kph) / 3.6}
  travel_m: ${$start_m + ($start_m == 0) * $ttc_s * $pace_mps}
  set_off_s: ${($start_m > 0) * ($ttc_s - ($start_m + $run_up_m) / $pace_mps)}
weather: {light_lux: $light_lux}
road:
  lanes: 1
  oncoming_lanes: 1
  shoulder_m: 2
  segments:
    - {length_m: "${20 + $straight_m + $centre_ahead_m}"}
    - length_m: ${($centre_aside_m - 1.75 * $turn) * pi / 2}
      radius_m: ${$turn * $centre_aside_m - 1.75}
      marking: false
    - {length_m: 200}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    kind: $kind
    box: {length_m: $length_m, width_m: $width_m, height_m: $height_m}
    speed_mps: ${($start_m == 0) * $pace_mps}
init:
  - type: trajectory
    actor: ego
    trajectory:
      type: clothoids
      segments:
        - {length_m: $straight_m, start: {type: lane, s_m: 20}}
        - {length_m: $entry_m, end_curvature_per_m: "${$turn / $radius_m}"}
        - {length_m: "${(pi / 2 - 2 * $entry_rad) * $radius_m}", curvature_per_m: "${$turn / $radius_m}"}
        - {length_m: $entry_m, curvature_per_m: "${$turn / $radius_m}", end_curvature_per_m: 0}
        - {length_m: 150}
  - type: trajectory
    actor: target
    trajectory:
      type: clothoids
      segments:
        - length_m: 1000
          start:
            type: world
            x_m: ${$meeting_x_m - $direction * ($travel_m + $lead_share * $length_m)}
            y_m: ${$turn * $path_m - 1.75}
            heading_rad: ${(1 - $direction) * pi / 2}
events:
  - name: set-off
    when: {type: time, value_s: $set_off_s}
    actions: [{type: speed, actor: target, to_mps: $pace_mps, distance_m: $run_up_m}]
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
duration_s: ${$ttc_s + 2.5}
