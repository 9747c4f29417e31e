name: fault-injection
description: Every kind of fault at once, while the car ahead slows on a bend.
road:
  segments: [{length_m: 80}, {length_m: 800, radius_m: 300}]
actors:
  ego: {speed_mps: 50 km/h, offset_m: 0.5}
  lead: {gap_m: 45, speed_mps: 50 km/h}
events:
  - name: slow
    when: {type: time, value_s: 4}
    actions:
      - {type: speed, actor: lead, to_mps: 20 km/h, rate_mps2: 3}
duration_s: 16
faults:
  observation_delay_s: 60 ms
  freeze: [{start_s: 2, duration_s: 0.3}]
  dropout: [{start_s: 5, duration_s: 0.3}]
  noise: {speed_mps: 0.1, lane_offset_m: 0.02}
  range_noise_m: 0.3
  missed_objects: [{start_s: 3, duration_s: 0.2, actor: lead}]
  ghost_objects: [{start_s: 12, duration_s: 0.3, gap_m: 8}]
  control_delay_s: 40 ms
  max_steer_rad: 0.0095
  max_brake_mps2: 3
