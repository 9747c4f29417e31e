kind: hermes.gate
schema_version: 1
name: depot
verifiers:
  adas.protocol:
    external: false
    only: []
    protocol:
      kind: hermes.protocol
      schema_version: 1
      name: depot
      title: Depot rules
      edition: "1"
      source: Our own
      confirmed: unconfirmed
      labels: {}
      criteria:
        impact: {clause: D.1, measure: impact_speed_kph, bounds: [{colour: green, at_most: 25.0}]}
      tests:
        - id: parked
          title: Parked car
          scenario: parked.yaml
          set: {}
          rows: []
          columns: [speed_kph]
          grid: [{parameters: {speed_kph: [20, 30]}, band: ""}]
          criteria: [impact]
          extended: []
          external: []
      not_run: []
severity: {}
