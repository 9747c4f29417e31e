kind: hermes.fleet-experiment
schema_version: 1
name: fleet-001-nominal
question: Does a nominal day, set against itself, meet its service targets and show no difference?
scenario: ../../scenarios/fleet/five-zones.yaml

# A null control. Any difference here would be the harness's, not the fleet's.
axis: {parameter: policies, baseline: reactive, candidate: reactive}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
targets: ["wait.p90_s<=900", "unserved.fraction<=0.02"]
