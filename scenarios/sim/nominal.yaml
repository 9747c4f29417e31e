name: nominal
description: Follow a car at the same speed round a gentle bend.
road:
  segments:
    - {length_m: 100}
    - {length_m: 60, radius_m: 400, spiral: true}
    - {length_m: 600, radius_m: 400}
actors:
  ego: {speed_mps: 50 km/h}
  lead: {gap_m: 60, speed_mps: 50 km/h}
duration_s: 20
goal_distance_m: 260
