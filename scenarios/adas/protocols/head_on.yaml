name: head-on
description: An oncoming car drives straight at the ego, in the ego's lane.
parameters:
  speed_kph: 50.0
  target_kph: 50.0
  faster_kph: 0.0        # added to the target's speed
  impact_percent: 50.0   # the target's centre across the ego's width, from its right side
  ttc_s: 6.0
  light_lux: 100000.0
  ego_width_m: 1.8
  pace_mps: ${($target_kph + $faster_kph) / 3.6}
weather: {light_lux: $light_lux}
road: {lanes: 1, oncoming_lanes: 1}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target:
    box: {length_m: 4.02, width_m: 1.71, height_m: 1.43}
    gap_m: ${$ttc_s * ($speed_kph / 3.6 + $pace_mps)}
    offset_m: ${($impact_percent / 100 - 0.5) * $ego_width_m}
    heading_rad: 180 deg
    speed_mps: $pace_mps
stop: {type: has_been, actor: ego, state: still, for_s: 0.5}
# The target alone closes the last 4 s in this time, so no slowing outlasts the run.
duration_s: ${$ttc_s + 0.5 + 4 * $speed_kph / 3.6 / $pace_mps}
