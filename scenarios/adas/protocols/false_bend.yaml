name: false-bend
description: The driver takes a tight bend. A target stands outside it, in line with the lane.
parameters:
  kind: car
  length_m: 4.02
  width_m: 1.71
  height_m: 1.43
  ego_width_m: 1.8
road:
  lanes: 1
  oncoming_lanes: 1
  segments:
    - {length_m: 60}
    - {length_m: 3, radius_m: 21.5, spiral: true}
    - {length_m: 30, radius_m: 21.5}   # 25 m at the road's outer edge
    - {length_m: 100}
actors:
  ego: {speed_mps: 30 km/h}
  target:
    kind: $kind
    box: {length_m: $length_m, width_m: $width_m, height_m: $height_m}
    position: {type: world, x_m: "${73.3 + $length_m / 2}", y_m: -1.75}
events:
  - name: slow-for-the-bend
    when: {type: travelled, actor: ego, value_m: 18}
    actions: [{type: speed, actor: ego, to_mps: 22.2 km/h, rate_mps2: 1.2}]
duration_s: 9
