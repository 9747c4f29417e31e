kind: hermes.fleet-experiment
schema_version: 1
name: 20-lot-taken
question: Do waits grow when the city depot holds 6 cars, not 60?
lesson:
  theme: police
  title: Part of the lot is taken
  stands_for: Emergency services that use the depot's lot as a staging area.
  misses: Cars that wait at the gate block nobody, and parked cars take no space.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: depots.city.parking, baseline: 60, candidate: 6}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: depot.gate_queue_p90_s, max_harm: 300}
seeds: {first: 1, count: 20}
