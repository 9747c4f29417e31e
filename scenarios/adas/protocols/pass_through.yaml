name: pass-through
description: The ego passes between two parked cars, 4.5 m apart.
parameters:
  speed_kph: 80.0
  driver_brakes: false   # at 0.4 g, from a TTC of 1.1 s
  ego_width_m: 1.8
  line_m: ${6 * $speed_kph / 3.6}
variables: {manual: $driver_brakes}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  left: {box: {length_m: 4.02, width_m: 1.71, height_m: 1.43}, gap_m: $line_m, offset_m: 3.105}
  right: {box: {length_m: 4.02, width_m: 1.71, height_m: 1.43}, gap_m: $line_m, offset_m: -3.105}
events:
  - name: driver-brakes
    when:
      type: all
      of: [{type: variable, name: manual, value: true}, {type: time, value_s: 4.9}]
    actions:
      - {type: speed, actor: ego, to_mps: 0, rate_mps2: 0.4 g}
duration_s: 7
