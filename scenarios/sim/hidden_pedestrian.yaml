name: hidden-pedestrian
description: A pedestrian runs out from behind a parked lorry, too late for comfort.
parameters:
  speed: 50 km/h
actors:
  ego: {speed_mps: $speed}
  lorry: {kind: truck, lane: -2, gap_m: 50}
  walker: {kind: pedestrian, lane: -2, gap_m: 63, heading_rad: 90 deg}
events:
  - name: run-out
    when: {type: ttc, actor: ego, other: walker, value_s: 1.3}
    actions:
      - {type: speed, actor: walker, to_mps: 8 km/h}
duration_s: 10
