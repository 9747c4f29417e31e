name: short
parameters: {gap: 3}
road:
  segments: [{length_m: 80}, {length_m: 100, radius_m: 300}]
actors:
  ego: {speed_mps: 10}
  lead: {gap_m: $gap, speed_mps: 5}
events:
  - name: slow
    when: {type: time, value_s: 0.04}
    actions:
      - {type: speed, actor: lead, to_mps: 0, rate_mps2: 3}
duration_s: 0.12
faults:
  observation_delay_s: 20 ms
  noise: {speed_mps: 0.1}
  control_delay_s: 20 ms
