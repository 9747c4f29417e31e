kind: hermes.fleet-scenario
schema_version: 1
name: four-areas
description: >-
  120 cars in four areas from 05:00 until 10:00 the next day, with two depots that clean and
  service them. Each area has a group of cars, to set its share. All values are illustrative.

# One day and a morning from cars that stand where they were put, not a day that repeats.
clock: {start_s: 5 h, warmup_s: 1 h, end_s: 34 h, opening: as_written}

network:
  type: zones
  zones:
    core: {inside_s: 240, inside_m: 1500, x_m: 0, y_m: 0}
    east: {inside_s: 300, inside_m: 2200, x_m: 12000, y_m: 2000}
    launch: {inside_s: 300, inside_m: 2500, x_m: 11000, y_m: -12000}
    peninsula: {inside_s: 300, inside_m: 2500, x_m: 1000, y_m: -11000}
  links:
    - {between: [core, peninsula], time_s: 11 min, distance_m: 13 km, name: freeway, highway: true}
    - {between: [core, peninsula], time_s: 24 min, distance_m: 12 km, name: boulevard}
    - {between: [core, east], time_s: 13 min, distance_m: 14 km, name: bridge, highway: true}
    - {between: [peninsula, launch], time_s: 11 min, distance_m: 12 km, name: spur, highway: true}
    - {between: [peninsula, launch], time_s: 20 min, distance_m: 11 km, name: old road}
    - {between: [east, launch], time_s: 25 min, distance_m: 16 km, name: shore road}
travel:
  sigma: 0.2
  congestion: [1, 1, 1, 1, 1, 1, 1.1, 1.35, 1.45, 1.3, 1.15, 1.1,
               1.1, 1.1, 1.15, 1.3, 1.45, 1.5, 1.35, 1.15, 1.05, 1, 1, 1]

demand:
  type: rates
  per_hour: {core: 70, east: 35, launch: 25, peninsula: 40}
  hourly: [0.35, 0.2, 0.1, 0.1, 0.2, 0.4, 0.8, 1.4, 1.5, 1.1, 0.9, 0.9,
           1, 0.9, 0.9, 1.1, 1.4, 1.6, 1.5, 1.2, 1, 0.9, 0.8, 0.6]
  destinations:
    core: {core: 12, east: 3, launch: 1, peninsula: 4}
    east: {core: 6, east: 12, launch: 1, peninsula: 1}
    launch: {core: 2, east: 1, launch: 12, peninsula: 5}
    peninsula: {core: 7, east: 1, launch: 3, peninsula: 9}
riders: {patience_s: 10 min, patience_spread: 0.5, boarding_s: 60, alighting_s: 30}

vehicles:  # The core's cars are recalled for the night.
  core: {count: 40, start: [core], shift: {start_s: 6 h, end_s: 22 h}}
  east: {count: 30, start: [east]}
  launch: {count: 18, start: [launch]}
  peninsula: {count: 32, start: [peninsula]}

depots:
  city: {place: core, parking: 60, cleaning_bays: 3, service_bays: 2}
  south: {place: peninsula, parking: 40, cleaning_bays: 3, service_bays: 2}
cleaning: {every_trips: 10, duration_s: 10 min, staggered: true}
service: {every_trips: 60, duration_s: 30 min, staggered: true}

policies:
  dispatch: {name: nearest, params: {max_pickup_s: 20 min}}
