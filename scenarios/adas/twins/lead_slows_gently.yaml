name: lead-slows-gently
description: Nominal. The car ahead eases off once, from a little faster down to the ego's speed.
parameters:
  speed: 50 km/h
  gap: {default: 25, min: 1}
  decel: {default: 1, min: 0.1, max: 10}
actors:
  ego: {speed_mps: $speed}
  lead: {gap_m: $gap, speed_mps: "${$speed + 3}"}
events:
  - name: ease-off
    when: {type: time, value_s: 1}
    actions:
      - {type: speed, actor: lead, to_mps: $speed, rate_mps2: $decel}
duration_s: 9
