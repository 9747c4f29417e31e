kind: hermes.fleet-experiment
schema_version: 1
name: depot-readiness
question: >-
  When every car needs a clean before it starts, do eight bays, not four, serve more of the
  morning's riders?
lesson:
  theme: operations
  title: Depot readiness
  stands_for: A depot that was left with the night's work undone.
  misses: Staff shifts, and choosing which car to ready first.

scenario: ../../../scenarios/fleet/depot-cell.yaml
set:
  clock.opening: as_written
  vehicles.cars.start: [11-11]
  vehicles.cars.starts_due: [cleaning]

axis: {parameter: depots.main.cleaning_bays, baseline: 4, candidate: 8}

primary_metric: {name: served.fraction, start_s: 7 h, end_s: 10 h, margin: 0.02}
guardrails:
  - {name: charger.queue_p90_s, max_harm: 900}
seeds: {first: 1, count: 20}
