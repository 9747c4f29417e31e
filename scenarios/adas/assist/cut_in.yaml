name: cut-in
description: A slightly slower car pulls in half a second ahead.
parameters:
  gap: 22.0
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: 80 km/h}
  other: {lane: -2, gap_m: $gap, speed_mps: 72 km/h}
events:
  - name: cut-in
    when: {type: time, value_s: 3}
    actions: [{type: lane_change, actor: other, lane: -1, duration_s: 3}]
duration_s: 25
