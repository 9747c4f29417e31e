name: road-edge
description: With hands off the wheel, the car drifts to the right, where the road ends with no line.
parameters:
  speed_kph: 70.0
  lateral_mps: {default: 0.5, min: 0.05}
road_map:
  roads:
    - id: "0"
      length_m: 3000
      geometry: [{s_m: 0, x_m: 0, y_m: 0, heading_rad: 0, length_m: 3000}]
      sections:
        - centre_markings: [{s_m: 0, style: broken}]
          lanes:
            - {id: 1, widths: [{s_m: 0, coefficients: [3.5, 0, 0, 0]}]}
            - {id: -1, widths: [{s_m: 0, coefficients: [3.5, 0, 0, 0]}]}
actors:
  ego:
    speed_mps: ${$speed_kph / 3.6}
    offset_m: 0.3
    heading_rad: ${-asin($lateral_mps * 3.6 / $speed_kph)}
init: [{type: driver, steering: released}]
duration_s: ${1.3 / $lateral_mps + 4}
