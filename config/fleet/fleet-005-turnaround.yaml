kind: hermes.fleet-experiment
schema_version: 1
name: fleet-005-turnaround
question: >-
  Does a 25% longer depot service lengthen the 90th percentile of riders' waits by more than
  the margin?
scenario: ../../scenarios/fleet/three-zones.yaml
set:
  clock.opening: as_written  # Six hours from a fresh fleet. Without this, it is a settled one.

axis: {parameter: service.duration_s, baseline: 1800, candidate: 2250}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.02}
seeds: {first: 101, count: 30}
