name: lead-brakes-hard
description: A threat. The car ahead brakes hard to a stop, and the driver does not react.
parameters:
  speed: 50 km/h
  gap: {default: 25, min: 1}
  decel: {default: 6, min: 0.5, max: 10}
actors:
  ego: {speed_mps: $speed}
  lead: {gap_m: $gap, speed_mps: $speed}
events:
  - name: brake
    when: {type: time, value_s: 1}
    actions:
      - {type: speed, actor: lead, to_mps: 0, rate_mps2: $decel}
duration_s: 9
