kind: hermes.fleet-scenario
schema_version: 1
name: bay-area
description: >-
  A weekday for 80 electric cars among 15 cities and three airports around San Francisco Bay.
  Places and road names are real; every time, rate and capacity is illustrative.

clock: {start_s: 5 h, warmup_s: 1 h, end_s: 23 h}

network:
  type: zones
  zones:
    san-francisco: {lat: 37.7793, lon: -122.4193, inside_s: 300, inside_m: 2200}
    daly-city: {lat: 37.6879, lon: -122.4702, inside_s: 300, inside_m: 2200}
    south-san-francisco: {lat: 37.6547, lon: -122.4077, inside_s: 300, inside_m: 2200}
    sfo: {lat: 37.6213, lon: -122.379, inside_s: 120, inside_m: 800}
    san-mateo: {lat: 37.563, lon: -122.3255, inside_s: 300, inside_m: 2200}
    redwood-city: {lat: 37.4852, lon: -122.2364, inside_s: 300, inside_m: 2200}
    palo-alto: {lat: 37.4419, lon: -122.143, inside_s: 300, inside_m: 2200}
    mountain-view: {lat: 37.3861, lon: -122.0839, inside_s: 300, inside_m: 2200}
    sunnyvale: {lat: 37.3688, lon: -122.0363, inside_s: 300, inside_m: 2200}
    santa-clara: {lat: 37.3541, lon: -121.9552, inside_s: 300, inside_m: 2200}
    sjc: {lat: 37.3639, lon: -121.9289, inside_s: 120, inside_m: 800}
    san-jose: {lat: 37.3382, lon: -121.8863, inside_s: 300, inside_m: 2200}
    milpitas: {lat: 37.4323, lon: -121.8996, inside_s: 300, inside_m: 2200}
    fremont: {lat: 37.5485, lon: -121.9886, inside_s: 300, inside_m: 2200}
    hayward: {lat: 37.6688, lon: -122.0808, inside_s: 300, inside_m: 2200}
    oak: {lat: 37.7126, lon: -122.2197, inside_s: 120, inside_m: 800}
    oakland: {lat: 37.8044, lon: -122.2712, inside_s: 300, inside_m: 2200}
    berkeley: {lat: 37.8715, lon: -122.273, inside_s: 300, inside_m: 2200}
  links:
    - {between: [san-francisco, south-san-francisco], time_s: 13 min, distance_m: 16 km,
       name: US-101, highway: true}
    - {between: [south-san-francisco, sfo], time_s: 6 min, distance_m: 5.2 km,
       name: US-101, highway: true}
    - {between: [sfo, san-mateo], time_s: 8 min, distance_m: 9.2 km, name: US-101, highway: true}
    - {between: [san-mateo, redwood-city], time_s: 11 min, distance_m: 13.4 km,
       name: US-101, highway: true}
    - {between: [redwood-city, palo-alto], time_s: 10 min, distance_m: 11 km,
       name: US-101, highway: true}
    - {between: [palo-alto, mountain-view], time_s: 9 min, distance_m: 9.3 km,
       name: US-101, highway: true}
    - {between: [mountain-view, sunnyvale], time_s: 6 min, distance_m: 5.3 km,
       name: US-101, highway: true}
    - {between: [sunnyvale, sjc], time_s: 10 min, distance_m: 10.9 km, name: US-101, highway: true}
    - {between: [sjc, san-jose], time_s: 6 min, distance_m: 5.4 km, name: US-101, highway: true}
    - {between: [san-francisco, daly-city], time_s: 11 min, distance_m: 12.8 km,
       name: I-280, highway: true}
    - {between: [daly-city, sfo], time_s: 11 min, distance_m: 12.6 km, name: I-280, highway: true}
    - {between: [san-francisco, oakland], time_s: 13 min, distance_m: 15.3 km,
       name: I-80, highway: true}
    - {between: [oakland, berkeley], time_s: 8 min, distance_m: 8.6 km, name: I-80, highway: true}
    - {between: [oakland, oak], time_s: 11 min, distance_m: 12.8 km, name: I-880, highway: true}
    - {between: [oak, hayward], time_s: 13 min, distance_m: 15.1 km, name: I-880, highway: true}
    - {between: [hayward, fremont], time_s: 15 min, distance_m: 18 km, name: I-880, highway: true}
    - {between: [fremont, milpitas], time_s: 14 min, distance_m: 17.4 km,
       name: I-880, highway: true}
    - {between: [milpitas, san-jose], time_s: 11 min, distance_m: 12.1 km,
       name: I-880, highway: true}
    - {between: [san-mateo, hayward], time_s: 22 min, distance_m: 28.2 km,
       name: CA-92, highway: true}
    - {between: [palo-alto, fremont], time_s: 17 min, distance_m: 20.7 km,
       name: CA-84, highway: true}
    - {between: [sunnyvale, milpitas], time_s: 13 min, distance_m: 16.1 km,
       name: CA-237, highway: true}
    - {between: [san-francisco, daly-city], time_s: 20 min, distance_m: 12.8 km,
       name: El Camino Real}
    - {between: [daly-city, south-san-francisco], time_s: 12 min, distance_m: 7.6 km,
       name: El Camino Real}
    - {between: [south-san-francisco, sfo], time_s: 8 min, distance_m: 5.2 km,
       name: El Camino Real}
    - {between: [sfo, san-mateo], time_s: 15 min, distance_m: 9.2 km, name: El Camino Real}
    - {between: [san-mateo, redwood-city], time_s: 21 min, distance_m: 13.4 km,
       name: El Camino Real}
    - {between: [redwood-city, palo-alto], time_s: 17 min, distance_m: 11 km, name: El Camino Real}
    - {between: [palo-alto, mountain-view], time_s: 15 min, distance_m: 9.3 km,
       name: El Camino Real}
    - {between: [mountain-view, sunnyvale], time_s: 8 min, distance_m: 5.3 km,
       name: El Camino Real}
    - {between: [sunnyvale, santa-clara], time_s: 13 min, distance_m: 8.4 km, name: El Camino Real}
    - {between: [santa-clara, san-jose], time_s: 12 min, distance_m: 7.3 km, name: El Camino Real}
    - {between: [santa-clara, sjc], time_s: 5 min, distance_m: 2.9 km, name: Coleman Avenue}
    - {between: [oakland, berkeley], time_s: 14 min, distance_m: 8.6 km, name: Telegraph Avenue}
    - {between: [oakland, oak], time_s: 20 min, distance_m: 12.8 km, name: East Bay streets}
    - {between: [oak, hayward], time_s: 24 min, distance_m: 15.1 km, name: East Bay streets}
    - {between: [hayward, fremont], time_s: 28 min, distance_m: 18 km, name: East Bay streets}
    - {between: [fremont, milpitas], time_s: 27 min, distance_m: 17.4 km, name: East Bay streets}
    - {between: [milpitas, san-jose], time_s: 19 min, distance_m: 12.1 km, name: East Bay streets}
travel:
  sigma: 0.15
  congestion: [1, 1, 1, 1, 1, 1, 1.1, 1.35, 1.45, 1.3, 1.15, 1.1,
               1.1, 1.1, 1.15, 1.3, 1.45, 1.5, 1.35, 1.15, 1.05, 1, 1, 1]

demand:
  type: rates
  per_hour:
    san-francisco: 18
    daly-city: 3
    south-san-francisco: 3
    sfo: 7
    san-mateo: 4
    redwood-city: 3
    palo-alto: 5
    mountain-view: 4
    sunnyvale: 4
    santa-clara: 3
    sjc: 3
    san-jose: 9
    milpitas: 2
    fremont: 3
    hayward: 2
    oak: 2
    oakland: 7
    berkeley: 4
  hourly: [0.35, 0.2, 0.1, 0.1, 0.2, 0.4, 0.8, 1.4, 1.5, 1.1, 0.9, 0.9,
           1, 0.9, 0.9, 1.1, 1.4, 1.6, 1.5, 1.2, 1, 0.9, 0.8, 0.6]
  destinations:
    san-francisco: {san-francisco: 14, sfo: 3, oakland: 1, oak: 1, daly-city: 1}
    daly-city: {sfo: 8, san-francisco: 6, daly-city: 3, south-san-francisco: 2, oak: 1}
    south-san-francisco: {sfo: 10, san-francisco: 4, south-san-francisco: 3, daly-city: 1, oak: 1}
    sfo: {san-francisco: 9, san-mateo: 4, south-san-francisco: 3, oakland: 2, daly-city: 2}
    san-mateo: {sfo: 11, san-mateo: 5, oak: 2, san-francisco: 1, redwood-city: 1}
    redwood-city: {sfo: 8, redwood-city: 6, palo-alto: 3, san-mateo: 2, sjc: 2}
    palo-alto: {palo-alto: 9, sfo: 4, sjc: 3, mountain-view: 3, redwood-city: 2}
    mountain-view: {mountain-view: 6, sjc: 4, sunnyvale: 4, palo-alto: 3, sfo: 2}
    sunnyvale: {sunnyvale: 6, sjc: 5, mountain-view: 4, san-jose: 3, santa-clara: 2}
    santa-clara: {sjc: 7, san-jose: 6, santa-clara: 4, sunnyvale: 2, mountain-view: 1}
    sjc: {san-jose: 9, santa-clara: 4, sunnyvale: 3, mountain-view: 2, palo-alto: 2}
    san-jose: {san-jose: 11, sjc: 5, santa-clara: 2, sunnyvale: 1, milpitas: 1}
    milpitas: {sjc: 7, san-jose: 5, milpitas: 4, santa-clara: 2, sunnyvale: 2}
    fremont: {fremont: 8, sjc: 4, sfo: 4, oak: 2, palo-alto: 2}
    hayward: {sfo: 7, hayward: 5, oak: 5, sjc: 2, oakland: 2}
    oak: {san-francisco: 9, oakland: 6, berkeley: 2, san-mateo: 2, south-san-francisco: 2}
    oakland: {oakland: 8, san-francisco: 4, sfo: 4, oak: 2, berkeley: 2}
    berkeley: {berkeley: 6, oakland: 5, san-francisco: 4, sfo: 3, oak: 2}
  party_weights: [68, 21, 7, 4]
riders: {patience_s: 10 min, patience_spread: 0.5, boarding_s: 45, alighting_s: 20}

vehicles:
  cars:
    count: 80
    start: [san-francisco, san-jose, oakland, sfo, palo-alto, san-francisco, sunnyvale, fremont,
            san-mateo, berkeley]
    battery:
      capacity_kwh: 84
      kwh_per_km: 0.26
      standing_kw: 0.5
      max_power_kw: 100
      taper: [{above_fraction: 0.5, power_kw: 80}, {above_fraction: 0.8, power_kw: 35}]
      initial_fraction: [0.5, 0.9]

depots:
  east-bay:
    {place: oakland, parking: 16, cleaning_bays: 1, service_bays: 1,
     chargers: 3, charger_kw: 100, charger_efficiency: 0.9, site_power_kw: 250}
  peninsula:
    {place: south-san-francisco, parking: 30, cleaning_bays: 2, service_bays: 1,
     chargers: 5, charger_kw: 100, charger_efficiency: 0.9, site_power_kw: 400}
  south-bay:
    {place: santa-clara, parking: 24, cleaning_bays: 2, service_bays: 1,
     chargers: 4, charger_kw: 100, charger_efficiency: 0.9, site_power_kw: 300}
cleaning: {every_trips: 12, duration_s: 15 min, staggered: true}
service: {every_trips: 80, duration_s: 45 min, staggered: true}

policies:
  dispatch: {name: nearest, params: {max_pickup_s: 20 min}}
  charging: {name: threshold, params: {below_fraction: 0.35}}
