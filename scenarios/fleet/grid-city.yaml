kind: hermes.fleet-scenario
schema_version: 1
name: grid-city
description: >-
  A day for 2,000 electric cars and about 100,000 requests on a grid of 4,096 crossings. All
  values are illustrative.

clock: {end_s: 24 h}

network:
  type: grid
  columns: 64
  rows: 64
  spacing_m: 150
  speed_mps: 28 km/h
  areas:
    centre: {columns: [20, 43], rows: [20, 43]}
travel:
  sigma: 0.2
  congestion: [1, 1, 1, 1, 1, 1, 1, 1.2, 1.3, 1.2, 1.1, 1.1,
               1.1, 1.1, 1.1, 1.1, 1.2, 1.3, 1.2, 1.1, 1, 1, 1, 1]

demand:
  type: rates
  per_hour: {centre: 1900, city: 2270}
  hourly: [0.6, 0.4, 0.3, 0.3, 0.3, 0.5, 0.9, 1.3, 1.4, 1.2, 1.1, 1.1,
           1.2, 1.2, 1.1, 1.2, 1.3, 1.4, 1.4, 1.3, 1.2, 1.2, 1.1, 1]
  destinations:
    centre: {centre: 1, city: 1}
    city: {centre: 1, city: 1}
  party_weights: [70, 20, 6, 4]
riders: {patience_s: 10 min, boarding_s: 30}

vehicles:
  cars:
    count: 2000
    battery:
      capacity_kwh: 70
      kwh_per_km: 0.18
      taper: [{above_fraction: 0.7, power_kw: 50}]
      initial_fraction: [0.3, 0.9]

depots:
  north-east: {place: 48-48, cleaning_bays: 10, chargers: 30, charger_kw: 100, site_power_kw: 2000}
  north-west: {place: 15-48, cleaning_bays: 10, chargers: 30, charger_kw: 100, site_power_kw: 2000}
  south-east: {place: 48-15, cleaning_bays: 10, chargers: 30, charger_kw: 100, site_power_kw: 2000}
  south-west: {place: 15-15, cleaning_bays: 10, chargers: 30, charger_kw: 100, site_power_kw: 2000}
cleaning: {every_trips: 40, duration_s: 10 min, staggered: true}
