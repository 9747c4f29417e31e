kind: hermes.scenario
schema_version: 1
name: parked
resolved: true
parameters: {speed_kph: 28.2}
step_s: 0.1
duration_s: 2.0
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
actors:
  ego: {kind: car, speed_mps: 7.833333333333333}
  car: {kind: car, gap_m: 15.666666666666666}
variables: {}
init: []
events: []
requirements: []
ignored: []
waived: []
