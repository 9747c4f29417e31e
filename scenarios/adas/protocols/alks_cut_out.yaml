name: alks-cut-out
description: The lead, 2 s ahead, leaves the lane when it is gap_m short of a stopped car.
parameters:
  speed_kph: {default: 60.0, min: 10}
  gap_m: {default: 30.0, min: 0}
  lateral_mps: {default: 2.5, min: 0.1}   # at its peak
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  lead: {gap_m: "${2 * $speed_kph / 3.6}", speed_mps: "${$speed_kph / 3.6}"}
  stopped: {gap_m: "${5 * $speed_kph / 3.6 + 4.5 + $gap_m}"}
events:
  - name: cut-out
    when: {type: time, value_s: 3}
    actions: [{type: lane_change, actor: lead, lane: -2, rate_mps: $lateral_mps, shape: sinusoidal}]
stop: {type: has_been, actor: ego, state: still, for_s: 1}
duration_s: 30
