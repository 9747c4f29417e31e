kind: hermes.scenario
schema_version: 1
name: s
resolved: true
parameters: {gap: 1}
step_s: 0.02
duration_s: 0.1
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
actors: {ego: {kind: car, speed_mps: 10.0}, wall: {kind: car, gap_m: 1.0}}
variables: {}
init: []
events: []
requirements: []
ignored: []
waived: []
