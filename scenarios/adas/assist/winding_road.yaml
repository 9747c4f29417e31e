name: winding-road
description: A straight, spirals, and arcs of 250 m to each side.
parameters:
  speed: 75 km/h
road:
  segments:
    - {length_m: 60}
    - {length_m: 80, radius_m: 250, spiral: true}
    - {length_m: 120, radius_m: 250}
    - {length_m: 160, radius_m: -250, spiral: true}
    - {length_m: 120, radius_m: -250}
    - {length_m: 1000}
actors:
  ego: {speed_mps: $speed}
duration_s: 30
