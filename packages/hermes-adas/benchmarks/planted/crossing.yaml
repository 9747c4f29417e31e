parameters: {speed: 40 km/h, pace: 5 km/h, impact: 0.0}
step_s: 0.05
actors:
  ego: {speed_mps: $speed}
  walker:
    kind: pedestrian
    gap_m: ${$speed * 2.5}
    offset_m: ${$impact - $pace * 2.5}
    heading_rad: 90 deg
    speed_mps: $pace
duration_s: 3.5
