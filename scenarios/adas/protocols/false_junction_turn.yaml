name: false-junction-turn
description: The driver turns at a junction, in front of an oncoming car that waits there.
parameters:
  side: 1                # 1 turns left, -1 right
  ego_width_m: 1.8
road:
  lanes: 1
  segments:
    - {length_m: 60}
    - {length_m: 19, radius_m: "${12 * $side - 1.75}"}
    - {length_m: 100}
actors:
  ego: {speed_mps: 30 km/h}
  waiting:
    box: {length_m: 4.02, width_m: 1.71, height_m: 1.43}
    position: {type: world, x_m: 76.55, y_m: "${3.5 * $side - 1.75}", heading_rad: 180 deg}
events:
  - name: slow-for-the-junction
    when: {type: travelled, actor: ego, value_m: 22}
    actions: [{type: speed, actor: ego, to_mps: 17 km/h, rate_mps2: 1.6}]
  - name: slow-in-the-turn
    when: {type: travelled, actor: ego, value_m: 40}
    actions: [{type: speed, actor: ego, to_mps: 13 km/h, rate_mps2: 1.0}]
duration_s: 12
