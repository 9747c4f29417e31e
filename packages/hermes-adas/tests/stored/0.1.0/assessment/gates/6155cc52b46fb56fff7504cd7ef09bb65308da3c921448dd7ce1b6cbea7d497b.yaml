kind: hermes.gate
schema_version: 1
name: depot case
verifiers:
  adas.test:
    criteria:
      impact: {clause: D.1, measure: impact_speed_kph, bounds: [{colour: green, at_most: 25.0}]}
    scored: false
    parameter_names: {}
severity: {}
