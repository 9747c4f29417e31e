kind: hermes.fleet-experiment
schema_version: 1
name: scale-intake
question: >-
  When 624 new vehicles arrive in three batches, do 24 intake bays, not 12, serve more riders?
lesson:
  theme: scale
  title: Fleet intake
  stands_for: Commissioning deliveries before they can carry anyone. Four hours stand for a week.
  misses: Vehicles that fail a check, staff who learn, and real calendar time.

scenario: ../../../scenarios/fleet/depot-cell.yaml
set:
  clock: {end_s: 12 h, opening: as_written}
  demand.per_hour.city: 300
  demand.hourly:
    [0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.4, 1.6, 1.8, 2, 2.2, 2.4,
                 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
  cleaning: null
  service: {every_trips: 1000, duration_s: 40 min}
  depots.main: {place: 11-11, service_bays: 12}
  vehicles:
    first: {count: 208, start: [11-11], starts_due: [service], shift: {start_s: 0 h, end_s: 24 h}}
    second: {count: 208, start: [11-11], starts_due: [service], shift: {start_s: 4 h, end_s: 24 h}}
    third: {count: 208, start: [11-11], starts_due: [service], shift: {start_s: 8 h, end_s: 24 h}}

axis: {parameter: depots.main.service_bays, baseline: 12, candidate: 24}

primary_metric: {name: served.fraction, margin: 0.02}
guardrails:
  - {name: depot.turnaround_p90_s, max_harm: 600}
seeds: {first: 1, count: 20}
