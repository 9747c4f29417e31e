kind: hermes.fleet-experiment
schema_version: 1
name: 06-launch-demand
question: Do waits in the new area grow if it makes 40 requests an hour, not 25?
lesson:
  theme: launch
  title: A launch that catches on
  stands_for: Opening the waiting list faster than planned.
  misses: Riders who stop asking after a bad wait, and prices that would hold demand back.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  depots.outpost: {place: launch, parking: 12, cleaning_bays: 1}

axis: {parameter: demand.per_hour.launch, baseline: 25, candidate: 40, demand: true}

primary_metric: {name: wait.p90_s, area: launch, margin: 30}
guardrails:
  - {name: unserved.fraction, area: launch, max_harm: 0.01}
seeds: {first: 1, count: 20}
