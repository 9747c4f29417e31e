name: takeover
description: The markings end, and the driver takes over when asked.
parameters:
  unmarked: 600.0
  response_s: 3.0
road:
  segments:
    - {length_m: 80, radius_m: 1000}
    - {length_m: $unmarked, radius_m: 1000, marking: false}
    - {length_m: 1000, radius_m: 1000}
domain: {markings: true}
actors:
  ego: {speed_mps: 60 km/h}
events:
  - name: takes-over
    when: {type: warning, value: 3, delay_s: $response_s}
    actions: [{type: driver, pedals: override, steering: override}]
duration_s: 20
