kind: hermes.fleet-experiment
schema_version: 1
name: 12-rain-bays
question: Do five cleaning bays at the city depot, not three, shorten waits on a wet day?
lesson:
  theme: rain
  title: More bays for a wet day
  stands_for: Adding cleaning crews when it rains.
  misses: Whether the crews and the space can be found on the day.

scenario: ../../../scenarios/fleet/four-areas.yaml
presets: [rain]

axis: {parameter: depots.city.cleaning_bays, baseline: 3, candidate: 5}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
seeds: {first: 1, count: 20}
