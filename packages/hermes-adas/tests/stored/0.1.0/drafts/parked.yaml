kind: hermes.scenario
schema_version: 1
name: parked-b953a21c
description: "From 0 s of parked, where adas failed adas.aeb.threat_response."
resolved: true
parameters: {}
step_s: 0.1
duration_s: 3.5
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
actors:
  ego:
    kind: car
    box: {length_m: 4.5, width_m: 1.8, height_m: 1.5, center_x_m: 1.35, center_y_m: 0.0}
    wheelbase_m: 2.6999999999999997
    speed_mps: 7.83333
    position: {type: world, heading_rad: 0.0, x_m: 20.0, y_m: -1.75}
  car:
    kind: car
    speed_mps: 0.0
    position: {type: world, heading_rad: 0.0, x_m: 40.1667, y_m: -1.75}
variables: {}
init: []
events: []
requirements: []
ignored: []
waived: []
