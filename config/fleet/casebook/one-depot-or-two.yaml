kind: hermes.fleet-experiment
schema_version: 1
name: one-depot-or-two
question: >-
  With the same chargers, power and bays in all, do two depots cut empty driving against one?
lesson:
  theme: operations
  title: One depot or two
  stands_for: Splitting a depot in two, to be nearer to the cars.
  misses: Rent, staff and real streets. Each car goes to the nearer depot, however busy it is.

scenario: ../../../scenarios/fleet/depot-cell.yaml

axis:
  parameter: depots
  baseline:
    main: {place: 11-11, cleaning_bays: 4, chargers: 8, charger_kw: 50, site_power_kw: 200}
  candidate:
    north: {place: 11-17, cleaning_bays: 2, chargers: 4, charger_kw: 50, site_power_kw: 100}
    south: {place: 11-5, cleaning_bays: 2, chargers: 4, charger_kw: 50, site_power_kw: 100}

primary_metric: {name: distance.empty_km, margin: 20}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: depot.turnaround_mean_s, max_harm: 300}
seeds: {first: 1, count: 20}
