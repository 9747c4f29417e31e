# A first question. Check the margin and guardrails, then run it once.
kind: hermes.fleet-experiment
schema_version: 1
name: town-more-vehicles
question: "Do 3 vehicles, not 2, shorten waits in town?"
scenario: town.yaml
axis: {parameter: vehicles.cars.count, baseline: 2, candidate: 3}
primary_metric: {name: wait.p90_s, margin: 15}
guardrails: [{name: unserved.fraction, max_harm: 0.01}]
seeds: {first: 1, count: 2}
