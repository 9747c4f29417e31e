kind: hermes.fleet-experiment
schema_version: 1
name: fleet-002-demand-surge
question: Does an hour of doubled demand downtown and at the harbour lengthen that evening's waits?
scenario: ../../scenarios/fleet/five-zones.yaml
set:
  disruptions.surge:
    {type: demand_surge, start_s: 18 h, end_s: 19 h, factor: 1, areas: [downtown, harbour]}

axis: {parameter: disruptions.surge.factor, baseline: 1, candidate: 2, demand: true}

primary_metric: {name: wait.p90_s, start_s: 18 h, end_s: 20 h, margin: 30}
guardrails:
  - {name: unserved.fraction, start_s: 18 h, end_s: 20 h, max_harm: 0.02}
