kind: hermes.protocol
schema_version: 1
name: euro-ncap-lane
title: Euro NCAP lane departure, road edge
edition: "2026"
source: Euro NCAP, Crash Avoidance, Lane Departure Collisions, as in its 2026 rating calculator
confirmed: secondary
confirmation: >-
  The grid and the limit come from Euro NCAP's own calculator. The set-up is ours: the road
  turns away from the car, in place of the arc that a test driver steers, and the sides of the
  car's box stand for the tyres.
labels: {speed_kph: speed (km/h), lateral_mps: lateral speed (m/s)}
reference_config: lane_keeping.yaml

# The protocol's text was not available, so these figures are Hermes's own.
validity:
  drift:
    begins: {at_hazard: true}
    tolerances: [{measure: speed_error_kph, at_most: 2}]

criteria:
  road-edge: {clause: DTLE, measure: edge_distance_m, bounds: [{above: -0.1}]}
  harsh-braking: {clause: Hermes, measure: needless_decel_mps2, bounds: [{at_most: 5}]}

tests:
  - id: road-edge
    title: Drift towards an unmarked road edge
    scenario: road_edge.yaml
    rows: [lateral_mps]
    columns: [speed_kph]
    grid:
      - parameters:
          lateral_mps: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
          speed_kph: [50, 60, 70, 80, 90, 100]
    criteria: [road-edge, harsh-braking]
    validity: drift

not_run:
  - {what: Oncoming and overtaking vehicles, why: they are not written for this protocol}
  - {what: Driver acceptance and robustness, why: they are not simulated}
  - {what: Points, why: each cell passes or fails}
