kind: hermes.fleet-experiment
schema_version: 1
name: 11-longer-cleans
question: Do waits grow on a wet day when a clean takes 20 minutes, not 13?
lesson:
  theme: rain
  title: Longer cleans
  stands_for: Wet seats and dirty sensors.
  misses: Cleans that vary in length, and cars that need one early.

scenario: ../../../scenarios/fleet/four-areas.yaml
presets: [rain]

axis: {parameter: cleaning.duration_s, baseline: 13 min, candidate: 20 min}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: depot.cleaning_queue_p90_s, max_harm: 300}
seeds: {first: 1, count: 20}
