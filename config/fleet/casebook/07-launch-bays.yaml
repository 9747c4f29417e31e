kind: hermes.fleet-experiment
schema_version: 1
name: 07-launch-bays
question: Do three cleaning bays at the new depot, not one, shorten waits in its area?
lesson:
  theme: launch
  title: Bays at the new depot
  stands_for: Fitting out a small first depot.
  misses: >-
    Cost, building time and staff: a bay works whenever it is free.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  depots.outpost: {place: launch, parking: 12, cleaning_bays: 1}

axis: {parameter: depots.outpost.cleaning_bays, baseline: 1, candidate: 3}

primary_metric: {name: wait.p90_s, area: launch, margin: 30}
guardrails:
  - {name: unserved.fraction, area: launch, max_harm: 0.01}
seeds: {first: 1, count: 20}
