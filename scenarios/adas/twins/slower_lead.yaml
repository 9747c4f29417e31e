name: slower-lead
description: A threat. The ego closes on a steady, slower car.
parameters:
  speed: 60 km/h
  lead_speed: 25 km/h
  gap: {default: 35, min: 1}
actors:
  ego: {speed_mps: $speed}
  lead: {lane: -1, gap_m: $gap, speed_mps: $lead_speed}
duration_s: 9
