name: cut-in-ahead
description: A threat. A slower car pulls in ahead of the ego.
parameters:
  speed: 60 km/h
  other_speed: 30 km/h
  gap: {default: 45, min: 1}
actors:
  ego: {speed_mps: $speed}
  other: {lane: -2, gap_m: $gap, speed_mps: $other_speed}
events:
  - name: cut-in
    when: {type: time, value_s: 2.5}
    actions:
      - {type: lane_change, actor: other, lane: -1, duration_s: 2}
duration_s: 9
