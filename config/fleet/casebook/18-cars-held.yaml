kind: hermes.fleet-experiment
schema_version: 1
name: 18-cars-held
question: Do the core's evening waits grow with six of its 40 cars out of use?
lesson:
  theme: police
  title: Cars held at a scene
  stands_for: Cars stuck behind a cordon, or held after an incident.
  misses: They are missing from the start, with no rider aboard and no recovery.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: vehicles.core.count, baseline: 40, candidate: 34}

primary_metric: {name: wait.p90_s, area: core, start_s: 16 h, end_s: 20 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: core, start_s: 16 h, end_s: 20 h, max_harm: 0.01}
seeds: {first: 1, count: 20}
