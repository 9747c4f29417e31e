name: stationary-adjacent
description: Nominal. The same car stands one lane over.
parameters:
  speed: 50 km/h
  gap: {default: 45, min: 1}
actors:
  ego: {speed_mps: $speed}
  car: {lane: -2, gap_m: $gap}
duration_s: 9
