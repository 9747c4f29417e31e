kind: hermes.fleet-experiment
schema_version: 1
name: 03-fewer-visits
question: Does cleaning every 15 trips, not every 10, shorten waits?
lesson:
  theme: core
  title: Fewer depot visits
  stands_for: A longer interval between routine depot visits.
  misses: How clean the cars are, and what riders think of it. Only the time saved is counted.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: cleaning.every_trips, baseline: 10, candidate: 15}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
seeds: {first: 1, count: 20}
