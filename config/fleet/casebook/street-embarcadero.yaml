kind: hermes.fleet-experiment
schema_version: 1
name: street-embarcadero
question: >-
  With the Embarcadero at a quarter of its capacity for 75 minutes, does queue-aware routing cut
  the time that the fleet spends in queues?
lesson:
  theme: streets
  title: The Embarcadero
  stands_for: A waterfront event, with crowds at the crossings.
  misses: >-
    Most side streets, turn lanes and real signal plans. Other drivers keep to their route, and a
    car chooses its own only as it sets off.

scenario: ../../../scenarios/fleet/san-francisco.yaml
set:
  disruptions.bottleneck.streets: [embarcadero]

axis: {parameter: travel.queues.routing, baseline: free_flow, candidate: queue_aware}

primary_metric: {name: streets.fleet_delay_s, margin: 10}
guardrails:
  - {name: unserved.fraction, max_harm: 0.02}
  - {name: wait.p90_s, max_harm: 60}
  - {name: streets.background_delay_s, max_harm: 15}
seeds: {first: 1, count: 20}
