kind: hermes.fleet-experiment
schema_version: 1
name: 15-neighbour-cars
question: Do 12 more cars on the peninsula shorten the core's waits during an event?
lesson:
  theme: crowds
  title: Help from a neighbour
  stands_for: Lending cars from the next area, not adding them where the crowd is.
  misses: >-
    Staging them in advance: they come only when a request or a trip brings them.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  disruptions.event: {type: demand_surge, start_s: 18 h, end_s: 21 h, areas: [core], factor: 1.5}

axis: {parameter: vehicles.peninsula.count, baseline: 32, candidate: 44}

primary_metric: {name: wait.p90_s, area: core, start_s: 18 h, end_s: 21 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: core, start_s: 18 h, end_s: 21 h, max_harm: 0.01}
  - {name: depot.cleaning_queue_p90_s, max_harm: 300}
seeds: {first: 1, count: 20}
