name: slower-lead
description: The ego catches up with a slower car, and follows it.
parameters:
  speed: 80 km/h
  lead_speed: 60 km/h
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: $speed}
  lead: {gap_m: 70, speed_mps: $lead_speed}
duration_s: 35
