kind: hermes.fleet-experiment
schema_version: 1
name: 02-later-recall
question: Does recalling the core's cars at 23:00, not 19:00, shorten late waits?
lesson:
  theme: core
  title: A later recall
  stands_for: Keeping cars on the road into the night before they return to the depot.
  misses: Night staff, and any overnight work that a late return would squeeze.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: vehicles.core.shift.end_s, baseline: 19 h, candidate: 23 h}

primary_metric: {name: wait.p90_s, start_s: 19 h, end_s: 24 h, margin: 30}
guardrails:
  - {name: unserved.fraction, start_s: 19 h, end_s: 24 h, max_harm: 0.01}
seeds: {first: 1, count: 20}
