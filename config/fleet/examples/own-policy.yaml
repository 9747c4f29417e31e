kind: hermes.fleet-experiment
schema_version: 1
name: own-policy
question: Does charging between the peaks shorten the evening's waits?
scenario: five-zones

axis:
  parameter: policies.charging
  baseline: threshold
  candidate: {name: ../policies/off_peak.py:OffPeakCharging, params: {until_hour: 16}}

primary_metric: {name: wait.p90_s, start_s: 16.5 h, end_s: 20 h, margin: 30}
guardrails:
  - {name: unserved.fraction, start_s: 16.5 h, end_s: 20 h, max_harm: 0.005}
  - {name: unserved.fraction, max_harm: 0.005}
