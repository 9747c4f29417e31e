kind: hermes.fleet-experiment
schema_version: 1
name: 05-launch-cars
question: Do 18 cars, not 12, shorten waits in a newly opened area?
lesson:
  theme: launch
  title: More cars at launch
  stands_for: Sizing the first fleet of a new service area.
  misses: >-
    A geofence: cars leave the area with their riders, and others may come in.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  depots.outpost: {place: launch, parking: 12, cleaning_bays: 1}

axis: {parameter: vehicles.launch.count, baseline: 12, candidate: 18}

primary_metric: {name: wait.p90_s, area: launch, margin: 30}
guardrails:
  - {name: unserved.fraction, area: launch, max_harm: 0.01}
  - {name: depot.cleaning_queue_p90_s, max_harm: 300}
seeds: {first: 1, count: 20}
