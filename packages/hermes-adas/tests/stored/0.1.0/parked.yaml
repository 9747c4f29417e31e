parameters: {speed_kph: 30}
step_s: 0.1
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  car: {gap_m: "${$speed_kph / 1.8}"}
duration_s: 2
