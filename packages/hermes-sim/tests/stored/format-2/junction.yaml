road:
  segments: [{length_m: 300, gradient: -0.05, friction: 0.8}]
  objects: [{name: skip, s_m: 50, t_m: -5.25, length_m: 3, width_m: 2, height_m: 1.2}]
  signals: [{id: main, s_m: 35}]
weather: {light_lux: 10}
actors:
  ego: {speed_mps: 10}
  ahead: {gap_m: 25, speed_mps: 10}
init: [{type: signal, signal: main, state: yellow}]
events:
  - when: {type: time, value_s: 0.5}
    actions: [{type: signal, signal: main, state: red}, {type: environment, rain_mmph: 10}]
step_s: 0.1
duration_s: 1.5
