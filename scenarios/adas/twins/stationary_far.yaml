name: stationary-far
description: A threat. A car stands far enough ahead for each warning stage to come in turn.
parameters:
  speed: 50 km/h
  gap: {default: 80, min: 1}
actors:
  ego: {speed_mps: $speed}
  car: {lane: -1, gap_m: $gap}
duration_s: 9
