kind: hermes.fleet-experiment
schema_version: 1
name: stale-observations
question: >-
  Does the wait for a cleaning bay grow when depots report their queues every 30 minutes, not at
  once?
lesson:
  theme: operations
  title: Stale resource observations
  stands_for: >-
    A scheduler that picks the least busy depot from out-of-date reports, and so sends everyone to
    one.
  misses: >-
    Reports that are wrong or lost, and a scheduler that counts the cars that it has sent since.

scenario: ../../../scenarios/fleet/four-areas.yaml
set:
  policies.service.params.depot: least_busy

axis: {parameter: depots.*.report_interval_s, baseline: 0, candidate: 30 min}

primary_metric: {name: depot.cleaning_queue_p90_s, margin: 60}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
seeds: {first: 1, count: 20}
