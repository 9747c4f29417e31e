kind: hermes.fleet-scenario
schema_version: 1
name: five-zones
description: >-
  A weekday for 250 electric vehicles in five zones, with two peaks, two depots and scarce
  charging. All values are illustrative.

clock: {start_s: 5 h, warmup_s: 1 h, end_s: 23 h}

network:
  type: zones
  zones:
    airport: {inside_s: 150, inside_m: 1000, x_m: 9000, y_m: -9000}
    downtown: {inside_s: 180, inside_m: 900, x_m: 0, y_m: 0}
    harbour: {inside_s: 180, inside_m: 1200, x_m: 4500, y_m: -1000}
    hills: {inside_s: 240, inside_m: 1800, x_m: -4000, y_m: -3500}
    university: {inside_s: 180, inside_m: 1200, x_m: -2000, y_m: 3500}
  links:
    - {between: [downtown, harbour], time_s: 8 min, distance_m: 5 km}
    - {between: [downtown, hills], time_s: 10 min, distance_m: 6 km}
    - {between: [downtown, university], time_s: 7 min, distance_m: 4.5 km}
    - {between: [harbour, airport], time_s: 10 min, distance_m: 11 km}
    - {between: [hills, airport], time_s: 17 min, distance_m: 16 km}
    - {between: [hills, university], time_s: 12 min, distance_m: 8 km}
travel:
  sigma: 0.2
  congestion: [1, 1, 1, 1, 1, 1, 1.1, 1.3, 1.4, 1.2, 1.1, 1.1,
               1.1, 1.1, 1.1, 1.2, 1.3, 1.4, 1.3, 1.1, 1, 1, 1, 1]

demand:
  type: rates
  per_hour: {airport: 30, downtown: 80, harbour: 40, hills: 45, university: 45}
  peaks:
    morning: {start_s: 7 h, end_s: 9.5 h, factor: 2.2, areas: [harbour, hills, university]}
    evening: {start_s: 16.5 h, end_s: 19 h, factor: 2.2, areas: [downtown, university]}
  destinations:
    airport: {downtown: 5, harbour: 1, hills: 2, university: 1}
    downtown: {airport: 2, downtown: 2, harbour: 2, hills: 2, university: 2}
    harbour: {airport: 1, downtown: 6, harbour: 1, university: 1}
    hills: {airport: 1, downtown: 6, hills: 1, university: 2}
    university: {airport: 1, downtown: 5, hills: 2, university: 2}
  party_weights: [70, 18, 7, 4, 1]
riders:
  patience_s: 10 min
  patience_spread: 0.5
  boarding_s: 30
  boarding_per_rider_s: 10
  alighting_s: 20

vehicles:
  cars:
    count: 220
    battery:
      capacity_kwh: 60
      kwh_per_km: 0.22
      max_power_kw: 100
      taper: [{above_fraction: 0.8, power_kw: 30}]
      initial_fraction: [0.45, 0.9]
  vans:
    count: 30
    seats: 6
    shift: {start_s: 6 h, end_s: 22 h}
    battery:
      capacity_kwh: 85
      kwh_per_km: 0.3
      max_power_kw: 100
      taper: [{above_fraction: 0.8, power_kw: 30}]
      initial_fraction: [0.6, 0.9]

depots:
  east:
    {place: harbour, parking: 50, cleaning_bays: 3, service_bays: 2,
     chargers: 10, charger_kw: 75, site_power_kw: 600}
  west:
    {place: university, parking: 40, cleaning_bays: 3, service_bays: 2,
     chargers: 8, charger_kw: 75, site_power_kw: 450}
cleaning: {every_trips: 20, duration_s: 10 min, staggered: true}
service: {every_trips: 150, duration_s: 45 min, staggered: true}

policies: reactive
policy_sets:
  reactive:
    dispatch: nearest
    repositioning: stay
    charging: threshold
  coordinated:
    dispatch: {name: batched_optimal, params: {interval_s: 15}}
    repositioning: follow_demand
    charging:
      name: threshold
      params: {depot: least_busy, target_fraction: 0.7, top_up_below_fraction: 0.5}
    service: {name: when_due, params: {depot: least_busy}}
