kind: hermes.scenario
schema_version: 1
name: nominal
description: Follow a car at the same speed round a gentle bend.
resolved: true
parameters: {}
step_s: 0.02
duration_s: 20.0
goal_distance_m: 260.0
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
actors:
  ego: {kind: car, speed_mps: 13.88888888888889}
  lead: {kind: car, speed_mps: 13.88888888888889, gap_m: 60.0}
variables: {}
init: []
events: []
requirements: []
ignored: []
waived: []
road:
  segments:
    - {length_m: 100.0, spiral: false, marking: true}
    - {length_m: 60.0, radius_m: 400.0, spiral: true, marking: true}
    - {length_m: 600.0, radius_m: 400.0, spiral: false, marking: true}
  lanes: 2
  oncoming_lanes: 0
  lane_width_m: 3.5
  shoulder_m: 0.0
