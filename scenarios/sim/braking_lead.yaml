name: braking-lead
description: The car ahead brakes hard to a stop.
parameters:
  speed: 50 km/h
  gap: {default: 20, min: 2}
  decel: {default: 8, min: 1, max: 10}
actors:
  ego: {speed_mps: $speed}
  lead: {gap_m: $gap, speed_mps: $speed}
events:
  - name: brake
    when: {type: time, value_s: 1}
    actions:
      - {type: speed, actor: lead, to_mps: 0, rate_mps2: $decel}
duration_s: 10
