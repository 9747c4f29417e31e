kind: hermes.fleet-experiment
schema_version: 1
name: 04-earlier-release
question: Does releasing the core's cars at 05:00, not 07:00, shorten the next morning's waits?
lesson:
  theme: core
  title: An earlier release
  stands_for: Opening the depot gates before the morning peak.
  misses: >-
    Morning checks, gate throughput and staff hours: a whole shift is released at once.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: vehicles.core.shift.start_s, baseline: 7 h, candidate: 5 h}

primary_metric: {name: wait.p90_s, start_s: 29 h, end_s: 34 h, margin: 30}
guardrails:
  - {name: unserved.fraction, start_s: 29 h, end_s: 34 h, max_harm: 0.01}
seeds: {first: 1, count: 20}
