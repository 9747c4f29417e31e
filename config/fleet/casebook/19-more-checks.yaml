kind: hermes.fleet-experiment
schema_version: 1
name: 19-more-checks
question: Do waits grow when cars are inspected every 20 trips, not every 60?
lesson:
  theme: police
  title: More inspections
  stands_for: Extra checks that are ordered after an incident.
  misses: What the checks find. Every car passes, and takes the same time.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: service.every_trips, baseline: 60, candidate: 20}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: depot.queue_p90_s, max_harm: 600}
seeds: {first: 1, count: 20}
