kind: hermes.fleet-experiment
schema_version: 1
name: airport-peak
question: >-
  When arrivals triple the requests at SFO, does moving idle cars towards demand shorten waits
  there?
lesson:
  theme: operations
  title: An airport peak
  stands_for: Preparing for an evening bank of flights.
  misses: >-
    The flight schedule, which would let cars move before the peak, and the airport's rules for
    waiting.

scenario: ../../../scenarios/fleet/bay-area.yaml
set:
  disruptions.arrivals: {type: demand_surge, start_s: 19 h, end_s: 22 h, areas: [sfo], factor: 3}

axis: {parameter: policies.repositioning, baseline: stay, candidate: follow_demand}

primary_metric: {name: wait.p90_s, area: sfo, start_s: 19 h, end_s: 22 h, margin: 30}
guardrails:
  - {name: unserved.fraction, area: sfo, start_s: 19 h, end_s: 22 h, max_harm: 0.02}
  - {name: distance.empty_fraction, max_harm: 0.05}
seeds: {first: 1, count: 20}
