name: pedestrian-crosses
description: A threat. A pedestrian walks into the road, straight into the ego's path.
parameters:
  speed: 40 km/h
  walking_speed: 5 km/h
  ttc: {default: 4, min: 0.5}
road: {lanes: 1, oncoming_lanes: 1}
actors:
  ego: {speed_mps: $speed}
  walker:
    kind: pedestrian
    gap_m: ${$speed * $ttc}
    offset_m: ${-$walking_speed * $ttc}
    heading_rad: 90 deg
    speed_mps: $walking_speed
duration_s: 9
