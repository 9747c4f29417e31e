kind: hermes.fleet-experiment
schema_version: 1
name: launch-rehearsal
question: >-
  On a busy launch day with half of the peninsula's chargers out, do 110 cars, not 80, meet the
  service targets?
lesson:
  theme: operations
  title: A launch rehearsal
  stands_for: Rehearsing a plan against a bad day, with targets that were fixed beforehand.
  misses: Every failure that was not rehearsed. Meeting the targets permits no launch.

scenario: ../../../scenarios/fleet/bay-area.yaml
presets: [busy]
set:
  disruptions.fault:
    {type: chargers_out, depot: peninsula, start_s: 12 h, end_s: 18 h, fraction: 0.5}

axis: {parameter: vehicles.cars.count, baseline: 80, candidate: 110}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
targets: ["wait.p90_s<=1200", "served.fraction>=0.95"]
seeds: {first: 1, count: 20}
