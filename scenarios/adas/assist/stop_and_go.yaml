name: stop-and-go
description: The lead stops, waits and drives off again.
parameters:
  decel: 2.0
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: 50 km/h}
  lead: {gap_m: 30, speed_mps: 50 km/h}
events:
  - name: stops
    when: {type: time, value_s: 3}
    actions: [{type: speed, actor: lead, to_mps: 0, rate_mps2: $decel}]
  - name: drives-off
    when: {type: time, value_s: 22}
    actions: [{type: speed, actor: lead, to_mps: 55 km/h, rate_mps2: 1.5}]
duration_s: 45
