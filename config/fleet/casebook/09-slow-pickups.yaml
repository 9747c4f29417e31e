kind: hermes.fleet-experiment
schema_version: 1
name: 09-slow-pickups
question: Do waits grow when boarding takes three minutes, not one and a half?
lesson:
  theme: rain
  title: Slower pickups in the rain
  stands_for: Riders who shelter indoors until the car has arrived.
  misses: Showers that come and go, and any change in how the cars drive or sense.

scenario: ../../../scenarios/fleet/four-areas.yaml
presets: [rain]

axis: {parameter: riders.boarding_s, baseline: 90, candidate: 180}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
seeds: {first: 1, count: 20}
