kind: hermes.log-map
schema_version: 1
ego: ego
time: {column: t, unit: s}
actors:
  ego:
    length_m: 4.2
    width_m: 1.8
    point: front
    x: {column: x, unit: m}
    "y": {column: "y", unit: m}
    speed: {column: v, unit: m/s}
    warning: {column: fcw}
    demand: {column: ask, unit: m/s2}
  target:
    length_m: 4.2
    width_m: 1.8
    point: rear
    parallel: true
    x: {column: tx, unit: m}
    "y": {column: ty, unit: m}
