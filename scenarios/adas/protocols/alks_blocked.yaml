name: alks-blocked
description: A target stands in the lane, in a bend of 250 m.
parameters:
  speed_kph: {default: 60.0, min: 1}
  kind: car
  offset_m: 0.0   # to the left of the lane's middle
road: {segments: [{length_m: 1000, radius_m: 250}]}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  target: {kind: $kind, gap_m: "${10 + 7 * $speed_kph / 3.6}", offset_m: $offset_m}
stop: {type: has_been, actor: ego, state: still, for_s: 1}
duration_s: 25
