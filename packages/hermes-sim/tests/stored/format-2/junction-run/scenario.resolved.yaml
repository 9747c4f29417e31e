kind: hermes.scenario
schema_version: 1
name: junction
resolved: true
parameters: {}
step_s: 0.1
duration_s: 1.5
ego: ego
engaged: true
synchronize: unbraked
friction_scale: 1.0
weather: {light_lux: 10.0, visibility_m: 100000.0, rain_mmph: 0.0}
actors: {ego: {kind: car, speed_mps: 10.0}, ahead: {kind: car, speed_mps: 10.0, gap_m: 25.0}}
variables: {}
init: [{type: signal, signal: main, state: yellow}]
events:
  - level: event
    when: {type: time, rule: at_least, value_s: 0.5}
    actions: [{type: signal, signal: main, state: red}, {type: environment, rain_mmph: 10.0}]
    events: []
requirements: []
ignored: []
waived: []
road:
  segments: [{length_m: 300.0, spiral: false, marking: true, gradient: -0.05, friction: 0.8}]
  lanes: 2
  oncoming_lanes: 0
  lane_width_m: 3.5
  shoulder_m: 0.0
  objects: [{name: skip, s_m: 50.0, t_m: -5.25, length_m: 3.0, width_m: 2.0, height_m: 1.2}]
  signals: [{kind: light, id: main, s_m: 35.0, direction: forward}]
