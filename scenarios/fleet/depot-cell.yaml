kind: hermes.fleet-scenario
schema_version: 1
name: depot-cell
description: >-
  100 electric cars in a square of city 11 km across, from 07:00 to 15:00, around one depot. All
  values are illustrative.

clock: {start_s: 7 h, end_s: 15 h}

network: {type: grid, columns: 23, rows: 23, spacing_m: 500, speed_mps: 28 km/h}
travel: {sigma: 0.15}

demand:
  type: rates
  per_hour: {city: 160}
riders: {patience_s: 10 min, boarding_s: 45}

vehicles:
  cars:
    count: 100
    battery:
      capacity_kwh: 84
      kwh_per_km: 0.26
      max_power_kw: 100
      taper: [{above_fraction: 0.5, power_kw: 80}, {above_fraction: 0.8, power_kw: 35}]
      initial_fraction: [0.4, 0.95]

depots:
  main: {place: 11-11, cleaning_bays: 4, chargers: 8, charger_kw: 50, site_power_kw: 200}
cleaning: {every_trips: 15, duration_s: 10 min, staggered: true}
