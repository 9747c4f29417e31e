kind: hermes.fleet-experiment
schema_version: 1
name: fleet-004-fewer-bays
question: Does running each depot with two cleaning bays instead of three lengthen riders' waits?
scenario: ../../scenarios/fleet/five-zones.yaml

axis: {parameter: depots.*.cleaning_bays, baseline: 3, candidate: 2}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: depot.turnaround_p90_s, max_harm: 900}
