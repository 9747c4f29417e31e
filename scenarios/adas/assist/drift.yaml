name: drift
description: With hands off the wheel, the car drifts towards the next lane.
parameters:
  speed: 80 km/h
  lateral_speed: 0.5   # m/s to the right
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: $speed, heading_rad: "${-asin($lateral_speed / $speed)}"}
init: [{type: driver, steering: released}]
duration_s: 15
