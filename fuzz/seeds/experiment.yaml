name: more-cars
question: Do more cars shorten waits?
scenario:
  name: line
  clock: {end_s: 1800}
  network:
    type: zones
    zones: {a: {}, b: {}}
    links: [{between: [a, b], time_s: 100, distance_m: 1000}]
  demand: {type: rates, per_hour: {a: 30, b: 30}}
  riders: {patience_s: 600}
  vehicles: {cars: {count: 1, start: [a]}}
axis: {parameter: vehicles.cars.count, baseline: 2, candidate: 8}
primary_metric: {name: wait.p90_s, margin: 10}
guardrails: [{name: unserved.fraction, max_harm: 0.02}]
seeds: {first: 1, count: 3}
