kind: hermes.fleet-experiment
schema_version: 1
name: charging-power
question: Under a 200 kW site limit, do 16 chargers, not 8, shorten depot turnaround?
lesson:
  theme: operations
  title: Plugs or power
  stands_for: Buying more chargers for a site whose grid connection stays the same.
  misses: >-
    Tariffs, charging losses, and sharing power by need: each plug gets an equal part.

scenario: ../../../scenarios/fleet/depot-cell.yaml

axis: {parameter: depots.main.chargers, baseline: 8, candidate: 16}

primary_metric: {name: depot.turnaround_mean_s, margin: 120}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
seeds: {first: 1, count: 20}
