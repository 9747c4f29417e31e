kind: hermes.fleet-experiment
schema_version: 1
name: flagship
question: >-
  Do coordinated dispatch, charging and repositioning shorten waits for 250 electric vehicles
  with scarce charging, without stranding riders or driving much further empty?
scenario: ../../scenarios/fleet/five-zones.yaml

# A named policy set changes several policies together, and counts as one axis.
axis: {parameter: policies, baseline: reactive, candidate: coordinated}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.005}
  - {name: distance.empty_fraction, max_harm: 0.05}
  - {name: charger.queue_p90_s, max_harm: 600}
