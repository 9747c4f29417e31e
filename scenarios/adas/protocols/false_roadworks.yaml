name: false-roadworks
description: The driver changes lane in front of a roadworks sign that stands in the lane.
parameters:
  ego_width_m: 1.8
actors:
  ego: {speed_mps: 40 km/h}
  sign:
    kind: obstacle
    box: {length_m: 0.3, width_m: 0.9, height_m: 1.8}
    gap_m: ${6 * 40 / 3.6}
events:
  - name: change-lane
    when: {type: time, value_s: 2.5}
    actions: [{type: lane_change, actor: ego, lane: -2, duration_s: 4, shape: sinusoidal}]
duration_s: 8
