# The fleet, riders, depots and policies are illustrative: put in your own.
kind: hermes.fleet-scenario
schema_version: 1
name: town
clock: {end_s: "24 h"}
network: {type: map, file: town.map.json, area_m: 2000}
travel: {calibration: calibration.json, sigma: 0.0}
demand: {type: trips, file: trips.json, mode: resample, scale: 1.0}
riders: {patience_s: "10 min", boarding_s: 30}
vehicles:
  cars:
    count: 2
    seats: 4
    battery:
      capacity_kwh: 84
      kwh_per_km: 0.26
      max_power_kw: 100
      taper: [{above_fraction: 0.8, power_kw: 35}]
      initial_fraction: [0.5, 0.9]
    start: [c0-r0, c0-r0, c0-r0, c0-r0, c0-r0, c0-r0, c0-r0, c0-r1, c0-r1, c0-r1, c0-r1, c0-r1]
depots: {depot-1: {lat: 40.76, lon: -73.98, cleaning_bays: 1, chargers: 1, charger_kw: 100}}
cleaning: {every_trips: 25, duration_s: "10 min", staggered: true}
policies:
  dispatch: {name: nearest, params: {max_pickup_s: "20 min"}}
  repositioning: follow_demand
