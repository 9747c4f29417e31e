kind: hermes.fleet-scenario
schema_version: 1
name: san-francisco
description: >-
  Two evening hours on a schematic of downtown San Francisco, with routes to SFO and the East Bay.
  It has a few of the real streets, at approximate positions; lanes, directions, signals and all
  traffic are illustrative.

clock: {start_s: 16 h, end_s: 18 h, opening: as_written}  # One rush hour, not a whole service.

network:
  type: streets
  crossings:
    fillmore-lombard: {lat: 37.7998, lon: -122.4360, area: marina, signal: true}
    van-ness-lombard: {lat: 37.8013, lon: -122.4245, area: marina, signal: true}
    van-ness-bay: {lat: 37.8041, lon: -122.4251, area: marina, signal: true}
    fillmore-bay: {lat: 37.8026, lon: -122.4366, area: marina, signal: true}
    fillmore-broadway: {lat: 37.7942, lon: -122.4349, area: marina, signal: true}
    hyde-bay: {lat: 37.8048, lon: -122.4202, area: north-beach, signal: true}
    hyde-lombard: {lat: 37.8020, lon: -122.4196, area: north-beach, signal: true}
    stockton-bay: {lat: 37.8060, lon: -122.4103, area: north-beach, signal: true}
    stockton-lombard: {lat: 37.8033, lon: -122.4097, area: north-beach, signal: true}
    stockton-broadway: {lat: 37.7977, lon: -122.4086, area: north-beach, signal: true}
    hyde-broadway: {lat: 37.7965, lon: -122.4185, area: north-beach, signal: true}
    van-ness-broadway: {lat: 37.7958, lon: -122.4234, area: van-ness, signal: true}
    van-ness-california: {lat: 37.7904, lon: -122.4223, area: van-ness, signal: true}
    van-ness-geary: {lat: 37.7857, lon: -122.4213, area: van-ness, signal: true}
    van-ness-market: {lat: 37.7752, lon: -122.4193, area: van-ness, signal: true}
    fillmore-california: {lat: 37.7888, lon: -122.4338, area: van-ness, signal: true}
    fillmore-geary: {lat: 37.7843, lon: -122.4330, area: van-ness, signal: true}
    hyde-california: {lat: 37.7910, lon: -122.4174, area: van-ness, signal: true}
    hyde-geary: {lat: 37.7863, lon: -122.4165, area: van-ness, signal: true}
    stockton-california: {lat: 37.7923, lon: -122.4075, area: downtown, signal: true}
    stockton-geary: {lat: 37.7876, lon: -122.4066, area: downtown, signal: true}
    kearny-california: {lat: 37.7927, lon: -122.4043, area: downtown, signal: true}
    kearny-broadway: {lat: 37.7981, lon: -122.4054, area: downtown, signal: true}
    battery-california: {lat: 37.7932, lon: -122.4002, area: downtown, signal: true}
    battery-broadway: {lat: 37.7987, lon: -122.4012, area: downtown, signal: true}
    first-market: {lat: 37.7910, lon: -122.3992, area: downtown, signal: true}
    third-market: {lat: 37.7877, lon: -122.4034, area: downtown, signal: true}
    fourth-market: {lat: 37.7857, lon: -122.4059, area: downtown, signal: true}
    embarcadero-bay: {lat: 37.8066, lon: -122.4060, area: waterfront, signal: true}
    embarcadero-battery: {lat: 37.8040, lon: -122.4025, area: waterfront, signal: true}
    embarcadero-broadway: {lat: 37.7992, lon: -122.3977, area: waterfront, signal: true}
    embarcadero-market: {lat: 37.7950, lon: -122.3940, area: waterfront, signal: true}
    embarcadero-howard: {lat: 37.7922, lon: -122.3912, area: waterfront, signal: true}
    embarcadero-harrison: {lat: 37.7893, lon: -122.3885, area: waterfront, signal: true}
    embarcadero-bryant: {lat: 37.7865, lon: -122.3880, area: waterfront, signal: true}
    third-king: {lat: 37.7781, lon: -122.3917, area: waterfront, signal: true}
    fourth-king: {lat: 37.7764, lon: -122.3940, area: waterfront, signal: true}
    first-howard: {lat: 37.7885, lon: -122.3961, area: soma, signal: true}
    first-folsom: {lat: 37.7873, lon: -122.3945, area: soma, signal: true}
    first-harrison: {lat: 37.7860, lon: -122.3930, area: soma, signal: true}
    third-howard: {lat: 37.7850, lon: -122.4005, area: soma, signal: true}
    third-folsom: {lat: 37.7838, lon: -122.3989, area: soma, signal: true}
    third-harrison: {lat: 37.7826, lon: -122.3974, area: soma, signal: true}
    third-bryant: {lat: 37.7813, lon: -122.3958, area: soma, signal: true}
    fourth-howard: {lat: 37.7833, lon: -122.4027, area: soma, signal: true}
    fourth-folsom: {lat: 37.7820, lon: -122.4012, area: soma, signal: true}
    fourth-harrison: {lat: 37.7808, lon: -122.3996, area: soma, signal: true}
    fourth-bryant: {lat: 37.7796, lon: -122.3980, area: soma, signal: true}
    sixth-market: {lat: 37.7822, lon: -122.4103, area: soma, signal: true}
    sixth-howard: {lat: 37.7797, lon: -122.4072, area: soma, signal: true}
    sixth-folsom: {lat: 37.7785, lon: -122.4056, area: soma, signal: true}
    sixth-harrison: {lat: 37.7773, lon: -122.4041, area: soma, signal: true}
    sixth-bryant: {lat: 37.7760, lon: -122.4025, area: soma, signal: true}
    eighth-market: {lat: 37.7787, lon: -122.4148, area: soma, signal: true}
    eighth-howard: {lat: 37.7762, lon: -122.4116, area: soma, signal: true}
    eighth-folsom: {lat: 37.7750, lon: -122.4101, area: soma, signal: true}
    eighth-harrison: {lat: 37.7738, lon: -122.4085, area: soma, signal: true}
    eighth-bryant: {lat: 37.7725, lon: -122.4070, area: soma, signal: true}
    rincon-hill: {lat: 37.7852, lon: -122.3908, area: freeways}
    yerba-buena: {lat: 37.8100, lon: -122.3650, area: freeways}
    toll-plaza: {lat: 37.8246, lon: -122.3140, area: freeways}
    skyway: {lat: 37.7778, lon: -122.4008, area: freeways}
    central-split: {lat: 37.7690, lon: -122.4055, area: freeways}
    alemany: {lat: 37.7360, lon: -122.4070, area: freeways}
    candlestick: {lat: 37.7080, lon: -122.3950, area: freeways}
    oakland: {lat: 37.8044, lon: -122.2712, area: east-bay}
    sfo: {lat: 37.6213, lon: -122.3790, area: airport}
  streets:
    van-ness:
      {lanes: 2, speed_mps: 25 mph, through: [van-ness-market, van-ness-geary, van-ness-california,
       van-ness-broadway, van-ness-lombard, van-ness-bay]}
    fillmore:
      {lanes: 1, speed_mps: 20 mph, through: [fillmore-geary, fillmore-california,
       fillmore-broadway, fillmore-lombard, fillmore-bay]}
    hyde:
      {lanes: 1, speed_mps: 20 mph, through: [eighth-market, hyde-geary, hyde-california,
       hyde-broadway, hyde-lombard, hyde-bay]}
    stockton:
      {lanes: 1, speed_mps: 25 mph, through: [fourth-market, stockton-geary, stockton-california,
       stockton-broadway, stockton-lombard, stockton-bay]}
    kearny:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [third-market, kearny-california,
       kearny-broadway]}
    battery:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [embarcadero-battery, battery-broadway,
       battery-california, first-market]}
    embarcadero:
      {lanes: 2, speed_mps: 30 mph, through: [embarcadero-bay, embarcadero-battery,
       embarcadero-broadway, embarcadero-market, embarcadero-howard, embarcadero-harrison,
       embarcadero-bryant, third-king, fourth-king]}
    bay:
      {lanes: 1, speed_mps: 25 mph, through: [fillmore-bay, van-ness-bay, hyde-bay, stockton-bay,
       embarcadero-bay]}
    lombard:
      {lanes: 2, speed_mps: 30 mph, through: [fillmore-lombard, van-ness-lombard]}
    lombard-hill:
      {lanes: 1, speed_mps: 15 mph, through: [van-ness-lombard, hyde-lombard, stockton-lombard]}
    broadway:
      {lanes: 2, speed_mps: 25 mph, through: [fillmore-broadway, van-ness-broadway, hyde-broadway,
       stockton-broadway, kearny-broadway, battery-broadway, embarcadero-broadway]}
    california:
      {lanes: 1, speed_mps: 25 mph, through: [fillmore-california, van-ness-california,
       hyde-california, stockton-california, kearny-california, battery-california,
       embarcadero-market]}
    geary:
      {lanes: 2, speed_mps: 25 mph, through: [fillmore-geary, van-ness-geary, hyde-geary,
       stockton-geary, third-market]}
    market:
      {lanes: 1, speed_mps: 20 mph, through: [van-ness-market, eighth-market, sixth-market,
       fourth-market, third-market, first-market, embarcadero-market]}
    howard:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [embarcadero-howard, first-howard,
       third-howard, fourth-howard, sixth-howard, eighth-howard]}
    folsom:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [eighth-folsom, sixth-folsom,
       fourth-folsom, third-folsom, first-folsom]}
    harrison:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [embarcadero-harrison, first-harrison,
       third-harrison, fourth-harrison, sixth-harrison, eighth-harrison]}
    bryant:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [eighth-bryant, sixth-bryant,
       fourth-bryant, third-bryant, embarcadero-bryant]}
    first:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [first-market, first-howard,
       first-folsom, first-harrison]}
    third:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [third-king, third-bryant,
       third-harrison, third-folsom, third-howard, third-market]}
    fourth:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [fourth-market, fourth-howard,
       fourth-folsom, fourth-harrison, fourth-bryant, fourth-king]}
    sixth:
      {lanes: 2, speed_mps: 25 mph, through: [sixth-market, sixth-howard, sixth-folsom,
       sixth-harrison, sixth-bryant]}
    eighth:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [eighth-market, eighth-howard,
       eighth-folsom, eighth-harrison, eighth-bryant]}
    first-street-ramp:
      {lanes: 1, speed_mps: 25 mph, one_way: true, through: [first-harrison, rincon-hill]}
    bryant-on-ramp:
      {lanes: 1, speed_mps: 25 mph, one_way: true, through: [third-bryant, rincon-hill]}
    fremont-off-ramp:
      {lanes: 2, speed_mps: 25 mph, one_way: true, through: [rincon-hill, first-howard]}
    harrison-on-ramp:
      {lanes: 1, speed_mps: 25 mph, one_way: true, through: [fourth-harrison, skyway]}
    bryant-off-ramp:
      {lanes: 1, speed_mps: 25 mph, one_way: true, through: [skyway, fourth-bryant]}
    central-freeway:
      {lanes: 2, speed_mps: 45 mph, highway: true, through: [van-ness-market, central-split]}
    i-80:
      {lanes: 4, speed_mps: 50 mph, highway: true, through: [central-split, skyway, rincon-hill,
       yerba-buena, toll-plaza, oakland]}
    us-101:
      {lanes: 4, speed_mps: 60 mph, highway: true, through: [central-split, alemany, candlestick,
       sfo]}
    i-280:
      {lanes: 3, speed_mps: 55 mph, highway: true, through: [fourth-king, alemany]}

travel:
  queues:
    routing: free_flow
    lane_per_hour: 1150  # Low, for the buses, turns and double parking that are not modelled.
    background:
      to-the-bridge: {origin: battery-broadway, destination: oakland, per_hour: 380}
      to-the-airport: {origin: embarcadero-harrison, destination: sfo, per_hour: 150}
      across-soma: {origin: first-harrison, destination: eighth-harrison, per_hour: 260}
      down-stockton: {origin: stockton-bay, destination: fourth-market, per_hour: 200}
      up-van-ness: {origin: van-ness-market, destination: van-ness-bay, per_hour: 380}
      along-the-water: {origin: embarcadero-bay, destination: fourth-king, per_hour: 380}
      from-the-golden-gate: {origin: fillmore-lombard, destination: van-ness-bay, per_hour: 380}

demand:
  type: rates
  per_hour: {downtown: 11, marina: 5, north-beach: 5, soma: 7, van-ness: 4, waterfront: 4}
  destinations:
    downtown:
      {airport: 1, east-bay: 2, marina: 2, north-beach: 2, soma: 2, van-ness: 2, waterfront: 2}
    marina:
      {airport: 1, east-bay: 1, downtown: 3, north-beach: 2, soma: 2, van-ness: 2, waterfront: 2}
    north-beach:
      {airport: 1, east-bay: 1, downtown: 3, marina: 2, soma: 2, van-ness: 2, waterfront: 2}
    soma:
      {airport: 1, east-bay: 1, downtown: 3, marina: 2, north-beach: 2, van-ness: 2, waterfront: 2}
    van-ness:
      {airport: 1, east-bay: 1, downtown: 3, marina: 2, north-beach: 2, soma: 2, waterfront: 2}
    waterfront:
      {airport: 1, east-bay: 1, downtown: 3, marina: 2, north-beach: 2, soma: 2, van-ness: 2}
riders: {patience_s: 10 min, boarding_s: 30}

vehicles:
  cars: {count: 24, start: [downtown, soma, marina, north-beach, van-ness, waterfront]}

disruptions:
  bottleneck:
    {type: capacity_loss, streets: [first], fraction: 0.75, start_s: 16.25 h, end_s: 17.5 h}
