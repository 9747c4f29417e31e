name: alks-cut-in
description: A slower vehicle starts to move into the lane when it is gap_m ahead of an unbraked ego.
parameters:
  speed_kph: 60.0
  slower_kph: {default: 20.0, min: 0}
  gap_m: 30.0
  lateral_mps: {default: 1.0, min: 0.1}   # at its peak
  kind: car
constraints: ["${$lateral_mps < ($speed_kph - $slower_kph) / 3.6}"]
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  other:
    kind: $kind
    lane: -2
    gap_m: ${$gap_m + 2 * $slower_kph / 3.6}
    speed_mps: ${($speed_kph - $slower_kph) / 3.6}
events:
  - name: cut-in
    when: {type: time, value_s: 2}
    actions: [{type: lane_change, actor: other, lane: -1, rate_mps: $lateral_mps, shape: sinusoidal}]
duration_s: ${16 + 2.75 / $lateral_mps}
