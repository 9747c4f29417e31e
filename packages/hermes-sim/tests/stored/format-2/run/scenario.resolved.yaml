kind: hermes.scenario
schema_version: 1
name: approach
resolved: true
parameters: {gap: 2}
step_s: 0.1
duration_s: 0.3
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
actors: {ego: {kind: car, speed_mps: 10.0}, car: {kind: car, speed_mps: 10.0, gap_m: 2.0}}
variables: {}
init: []
events:
  - level: event
    when: {type: time, rule: at_least, value_s: 0.1}
    actions:
      - {type: speed, actor: car, to_mps: 0.0, continuous: false, shape: linear, duration_s: 0.1}
    events: []
requirements: [{id: REQ-1, metric: gap.min_m, at_least: 0.5, severity: hard}]
faults: {kind: hermes.faults, schema_version: 1, range_noise_m: 0.1, control_delay_s: 0.1}
ignored: []
waived: []
