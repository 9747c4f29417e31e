kind: hermes.fleet-experiment
schema_version: 1
name: 08-free-depot
question: >-
  Does sending cars to the least busy depot, not the nearest, shorten waits in the new area?
lesson:
  theme: launch
  title: The nearest free depot
  stands_for: Overflowing from a small depot to its neighbours.
  misses: Booking a bay ahead. The rule weighs queues first, however far the drive is.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  depots.outpost: {place: launch, parking: 12, cleaning_bays: 1}

axis: {parameter: policies.service.params.depot, baseline: nearest, candidate: least_busy}

primary_metric: {name: wait.p90_s, area: launch, margin: 30}
guardrails:
  - {name: unserved.fraction, area: launch, max_harm: 0.01}
  - {name: distance.empty_fraction, max_harm: 0.02}
seeds: {first: 1, count: 20}
