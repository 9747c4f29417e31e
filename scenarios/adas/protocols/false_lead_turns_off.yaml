name: false-lead-turns-off
description: The car ahead slows and turns off, and the driver goes straight on behind it.
parameters:
  side: -1               # 1 turns left, -1 right
  ego_width_m: 1.8
road: {lanes: 1}
actors:
  ego: {speed_mps: 40 km/h}
  lead:
    box: {length_m: 4.02, width_m: 1.71, height_m: 1.43, center_x_m: 1.33}
    position: {type: world, x_m: 49, y_m: -1.75}
    speed_mps: 40 km/h
init:
  - type: trajectory
    actor: lead
    trajectory:
      type: clothoids
      segments:
        - {length_m: 50}
        - {length_m: 9.4, curvature_per_m: "${$side / 6}"}
        - {length_m: 100}
events:
  - name: both-slow
    when: {type: time, value_s: 2}
    actions:
      - {type: speed, actor: lead, to_mps: 10 km/h, duration_s: 4}
      - {type: speed, actor: ego, to_mps: 20.5 km/h, duration_s: 5.7}
duration_s: 12
