name: pedestrian-waits
description: Nominal. The same pedestrian stops at the kerb in good time.
parameters:
  speed: 40 km/h
  walking_speed: 5 km/h
  ttc: {default: 4, min: 0.5}
road: {lanes: 1, oncoming_lanes: 1}
actors:
  ego: {speed_mps: $speed}
  walker:
    kind: pedestrian
    gap_m: ${$speed * $ttc}
    offset_m: ${-$walking_speed * $ttc}
    heading_rad: 90 deg
    speed_mps: $walking_speed
events:
  - name: wait-at-kerb
    when: {type: distance, actor: ego, other: walker, direction: lateral, value_m: 2.1}
    actions:
      - {type: speed, actor: walker, to_mps: 0, rate_mps2: 1.2}
duration_s: 9
