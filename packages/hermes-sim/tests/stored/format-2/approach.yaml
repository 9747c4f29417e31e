parameters: {gap: 2}
step_s: 0.1
actors:
  ego: {speed_mps: 10}
  car: {gap_m: $gap, speed_mps: 10}
events:
  - when: {type: time, value_s: 0.1}
    actions: [{type: speed, actor: car, to_mps: 0, duration_s: 0.1}]
duration_s: 0.3
requirements: [{id: REQ-1, metric: gap.min_m, at_least: 0.5}]
faults: {range_noise_m: 0.1, control_delay_s: 0.1}
