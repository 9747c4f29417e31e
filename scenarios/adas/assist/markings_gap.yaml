name: markings-gap
description: The markings are missing for less than a second.
parameters:
  unmarked: 15.0
road:
  segments:
    - {length_m: 80, radius_m: 1000}
    - {length_m: $unmarked, radius_m: 1000, marking: false}
    - {length_m: 1000, radius_m: 1000}
domain: {markings: true}
actors:
  ego: {speed_mps: 60 km/h}
duration_s: 12
