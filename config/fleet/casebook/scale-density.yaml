kind: hermes.fleet-experiment
schema_version: 1
name: scale-density
question: >-
  With demand in proportion, do 120 cars give shorter waits than 24 around the same depot?
lesson:
  theme: scale
  title: The density ladder
  stands_for: >-
    Growing within one depot's area: cars are nearer to riders, but share the same chargers.
  misses: >-
    The rungs between, which `hermes fleet sweep` gives, and any traffic from the larger fleet.

scenario: ../../../scenarios/fleet/depot-cell.yaml
set:
  demand.for_vehicles: 100

axis: {parameter: vehicles.cars.count, baseline: 24, candidate: 120, demand: true}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: charger.queue_p90_s, max_harm: 900}
seeds: {first: 1, count: 20}
