name: cut-out
description: The lead leaves the lane, and uncovers a slower car.
parameters:
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: 80 km/h}
  lead: {gap_m: 40, speed_mps: 80 km/h}
  slow: {gap_m: 130, speed_mps: 40 km/h}
events:
  - name: cut-out
    when: {type: distance, actor: lead, other: slow, value_m: 40}
    actions: [{type: lane_change, actor: lead, lane: -2, duration_s: 3}]
duration_s: 30
