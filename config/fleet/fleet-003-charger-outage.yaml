kind: hermes.fleet-experiment
schema_version: 1
name: fleet-003-charger-outage
question: Does losing half the chargers from 10:00 to 18:00 lengthen riders' waits?
scenario: ../../scenarios/fleet/five-zones.yaml
set:
  disruptions.outage: {type: chargers_out, start_s: 10 h, end_s: 18 h, fraction: 0}

axis: {parameter: disruptions.outage.fraction, baseline: 0, candidate: 0.5}

primary_metric: {name: wait.p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
  - {name: fleet.availability_fraction, max_harm: 0.03}
