kind: hermes.fleet-experiment
schema_version: 1
name: 10-rain-cars
question: Do 8 more cars in the core shorten waits on a wet day?
lesson:
  theme: rain
  title: Spare cars for a wet day
  stands_for: Calling up a reserve on a forecast of rain.
  misses: The chance that the forecast is wrong, and what the reserve costs on dry days.

scenario: ../../../scenarios/fleet/four-areas.yaml
presets: [rain]

axis: {parameter: vehicles.core.count, baseline: 40, candidate: 48}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: depot.cleaning_queue_p90_s, max_harm: 300}
seeds: {first: 1, count: 20}
