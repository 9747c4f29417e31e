name: road-edge
description: >-
  With hands off the wheel, the car goes straight on where the road turns slightly left. It then
  drifts to the right, where the road ends with no line.
parameters:
  speed_kph: 70.0
  lateral_mps: {default: 0.5, min: 0.05}
  # No one moment or place shows the drift of every cell.
  straight_m: ${60 + 200 * $lateral_mps}
  turn_rad: ${asin($lateral_mps * 3.6 / $speed_kph)}
  bend_m: ${$speed_kph / 3.6}
road_map:
  roads:
    - id: "0"
      length_m: ${$straight_m + $bend_m + 3000}
      geometry:
        - {s_m: 0, x_m: 0, y_m: 0, heading_rad: 0, length_m: $straight_m}
        - s_m: $straight_m
          x_m: $straight_m
          y_m: 0
          heading_rad: 0
          length_m: $bend_m
          curvature_per_m: ${$turn_rad / $bend_m}
        - s_m: ${$straight_m + $bend_m}
          x_m: ${$straight_m + $bend_m / $turn_rad * sin($turn_rad)}
          y_m: ${$bend_m / $turn_rad * (1 - cos($turn_rad))}
          heading_rad: $turn_rad
          length_m: 3000
      sections:
        - centre_markings: [{s_m: 0, style: broken}]
          lanes:
            - {id: 1, widths: [{s_m: 0, coefficients: [3.5, 0, 0, 0]}]}
            - {id: -1, widths: [{s_m: 0, coefficients: [3.5, 0, 0, 0]}]}
actors:
  ego:
    speed_mps: ${$speed_kph / 3.6}
    s_m: 10
    offset_m: 0.3
init: [{type: driver, steering: released}]
duration_s: ${$straight_m * 3.6 / $speed_kph + 1.3 / $lateral_mps + 4}
