# Wrong on purpose: `hermes fleet experiment validate` refuses it and names the field.
kind: hermes.fleet-experiment
schema_version: 1
name: invalid-unregistered-metric
question: Does a longer service lengthen a wait that nothing measures?
scenario: three-zones
axis: {parameter: service.duration_s, baseline: 1800, candidate: 2250}
primary_metric: {name: wait.p95_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.02}
