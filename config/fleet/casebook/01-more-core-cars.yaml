kind: hermes.fleet-experiment
schema_version: 1
name: 01-more-core-cars
question: Do 12 more cars in the core shorten its evening waits without crowding the depots?
lesson:
  theme: core
  title: More cars in the core
  stands_for: Growing the San Francisco fleet while the depots stay as they are.
  misses: Kerb space, permits, and the riders that a better service would attract.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: vehicles.core.count, baseline: 40, candidate: 52}

primary_metric: {name: wait.p90_s, area: core, start_s: 16 h, end_s: 20 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: core, start_s: 16 h, end_s: 20 h, max_harm: 0.01}
  - {name: depot.cleaning_queue_p90_s, max_harm: 300}
seeds: {first: 1, count: 20}
