name: bend-with-traffic
description: Into a bend, a slower car in the outer lane lies straight ahead. It is no lead.
parameters:
  radius: 250.0
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: 75 km/h}
  other: {lane: -2, gap_m: 70, speed_mps: 55 km/h}
duration_s: 20
