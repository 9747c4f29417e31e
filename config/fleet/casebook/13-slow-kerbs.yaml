kind: hermes.fleet-experiment
schema_version: 1
name: 13-slow-kerbs
question: Do waits during an event grow when boarding takes four minutes, not one?
lesson:
  theme: crowds
  title: Crowded kerbs
  stands_for: Cars that cannot find a place to stop, and riders who cannot find their car.
  misses: >-
    That only some kerbs are crowded: boarding is slower everywhere, all day.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  disruptions.event: {type: demand_surge, start_s: 18 h, end_s: 21 h, areas: [core], factor: 1.5}

axis: {parameter: riders.boarding_s, baseline: 60, candidate: 240}

primary_metric: {name: wait.p90_s, area: core, start_s: 18 h, end_s: 21 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: core, start_s: 18 h, end_s: 21 h, max_harm: 0.01}
seeds: {first: 1, count: 20}
