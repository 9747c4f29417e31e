kind: hermes.fleet-experiment
schema_version: 1
name: 14-larger-event
question: Do waits in the core grow if an event lifts its demand by half again?
lesson:
  theme: crowds
  title: A larger event
  stands_for: A game or concert that lets out into the evening.
  misses: >-
    A crowd at one gate in one minute: requests spread over the area and three hours.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  disruptions.event: {type: demand_surge, start_s: 18 h, end_s: 21 h, areas: [core], factor: 1.5}

axis: {parameter: disruptions.event.factor, baseline: 1.5, candidate: 2.25, demand: true}

primary_metric: {name: wait.p90_s, area: core, start_s: 18 h, end_s: 21 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: core, start_s: 18 h, end_s: 21 h, max_harm: 0.01}
seeds: {first: 1, count: 20}
