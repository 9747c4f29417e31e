kind: hermes.fleet-experiment
schema_version: 1
name: 16-slow-streets
question: Do waits during an event grow when drives to and from the core take half as long again?
lesson:
  theme: crowds
  title: Crowded streets
  stands_for: People in the road and closed blocks around a venue.
  misses: Particular streets and detours. The street cases model those.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  disruptions.event: {type: demand_surge, start_s: 18 h, end_s: 21 h, areas: [core], factor: 1.5}
  disruptions.crowds: {type: roads_slowed, start_s: 18 h, end_s: 21 h, areas: [core], factor: 1}

axis: {parameter: disruptions.crowds.factor, baseline: 1, candidate: 1.5}

primary_metric: {name: wait.p90_s, area: core, start_s: 18 h, end_s: 21 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: core, start_s: 18 h, end_s: 21 h, max_harm: 0.01}
seeds: {first: 1, count: 20}
