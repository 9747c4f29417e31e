name: alks-bend
description: Hands off through a spiral into an arc and out again, with a truck alongside.
parameters:
  speed_kph: {default: 60.0, min: 1}
  radius_m: 250.0   # positive to the left
road:
  segments:
    - {length_m: 40}
    - {length_m: 40, radius_m: $radius_m, spiral: true}
    - {length_m: 60, radius_m: $radius_m}
    - {length_m: 40, spiral: true}
    - {length_m: 500}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  truck: {kind: truck, lane: -2, s_m: 20, offset_m: 0.3, speed_mps: "${$speed_kph / 3.6}"}
init: [{type: driver, steering: released}]
duration_s: ${200 * 3.6 / $speed_kph}
