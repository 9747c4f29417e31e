name: near-cut-in
description: A slower car pulls in just ahead. Its move is scripted, and is no model of a driver.
parameters:
  speed: 60 km/h
  other_speed: 40 km/h
  gap: 12
actors:
  ego: {speed_mps: $speed}
  other: {lane: -2, gap_m: 30, speed_mps: $other_speed}
events:
  - name: cut-in
    when: {type: distance, actor: ego, other: other, value_m: $gap}
    actions:
      - {type: lane_change, actor: other, lane: -1, duration_s: 2}
duration_s: 12
