kind: hermes.fleet-experiment
schema_version: 1
name: scale-response
question: For 6,000 vehicles, do 14 support agents, not 11, shorten the queue for help?
lesson:
  theme: scale
  title: A response reserve
  stands_for: Spare capacity in a remote support team that is nearly always busy.
  misses: >-
    Incidents that come in bursts or stop a car in mid-trip. Help is needed after a trip, and
    always takes five minutes.

scenario: ../../../scenarios/fleet/depot-cell.yaml
set:
  clock: {start_s: 8 h, warmup_s: 0.5 h, end_s: 9.5 h, opening: as_written}
  vehicles.cars: {count: 6000}
  demand.per_hour.city: 6000
  depots: {support: {service_bays: 11}}
  cleaning: null
  service: {every_trips: 45, duration_s: 5 min, staggered: true}

axis: {parameter: depots.support.service_bays, baseline: 11, candidate: 14}

primary_metric: {name: depot.queue_p90_s, margin: 30}
guardrails:
  - {name: unserved.fraction, max_harm: 0.01}
seeds: {first: 1, count: 20}
