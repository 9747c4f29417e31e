name: markings-end
description: The markings end in a gentle bend, and the driver does not answer.
parameters:
  unmarked: 600.0
road:
  segments:
    - {length_m: 80, radius_m: 1000}
    - {length_m: $unmarked, radius_m: 1000, marking: false}
    - {length_m: 1000, radius_m: 1000}
domain: {markings: true}
actors:
  ego: {speed_mps: 60 km/h}
duration_s: 28
