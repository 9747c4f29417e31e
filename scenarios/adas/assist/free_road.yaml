name: free-road
description: The driver raises the set speed, and later lowers it.
parameters:
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: 50 km/h}
events:
  - name: faster
    when: {type: time, value_s: 2}
    actions: [{type: speed, actor: ego, to_mps: 80 km/h, duration_s: 0.1}]
  - name: slower
    when: {type: time, value_s: 25}
    actions: [{type: speed, actor: ego, to_mps: 60 km/h, duration_s: 0.1}]
duration_s: 40
