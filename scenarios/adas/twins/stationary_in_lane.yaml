name: stationary-in-lane
description: A threat. A car stands in the ego's lane.
parameters:
  speed: 50 km/h
  gap: {default: 45, min: 1}
actors:
  ego: {speed_mps: $speed}
  car: {lane: -1, gap_m: $gap}
duration_s: 9
