kind: hermes.fleet-experiment
schema_version: 1
name: 17-highway-closed
question: Do waits grow when the freeway between the core and the peninsula is closed?
lesson:
  theme: police
  title: A closed highway
  stands_for: A police closure that sends every car onto local roads.
  misses: >-
    The closure lasts all day, and the local road is not slowed by the traffic that it gains.

scenario: ../../../scenarios/fleet/four-areas.yaml

axis: {parameter: network.closed, baseline: [], candidate: [freeway]}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: distance.empty_fraction, max_harm: 0.02}
seeds: {first: 1, count: 20}
