parameters: {speed: 50 km/h, offset: 0.0, ttc: 3.0}
step_s: 0.05
actors:
  ego: {speed_mps: $speed}
  car: {gap_m: "${$speed * $ttc}", offset_m: $offset}
duration_s: 2
