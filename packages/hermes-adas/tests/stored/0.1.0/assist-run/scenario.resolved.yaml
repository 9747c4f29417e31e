kind: hermes.scenario
schema_version: 1
name: following
resolved: true
parameters: {}
step_s: 0.1
duration_s: 0.4
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
actors: {ego: {kind: car, speed_mps: 15.0}, lead: {kind: car, speed_mps: 15.0, gap_m: 40.0}}
variables: {}
init: []
events: []
requirements: []
ignored: []
waived: []
