kind: hermes.fleet-experiment
schema_version: 1
name: fleet-006-dispatch
question: Does batched optimal assignment shorten waits, against sending the nearest vehicle?
scenario: ../../scenarios/fleet/five-zones.yaml
set:
  vehicles.cars.count: 150  # The two differ most when vehicles are scarce.

axis:
  parameter: policies.dispatch
  baseline: nearest
  candidate: {name: batched_optimal, params: {interval_s: 15}}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: distance.empty_fraction, max_harm: 0.02}
