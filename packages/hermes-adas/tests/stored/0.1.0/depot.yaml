name: depot
title: Depot rules
edition: "1"
source: Our own
confirmed: unconfirmed
criteria:
  impact: {clause: D.1, measure: impact_speed_kph, bounds: [{at_most: 25}]}
tests:
  - id: parked
    title: Parked car
    scenario: parked.yaml
    columns: [speed_kph]
    grid: [{parameters: {speed_kph: [20, 30]}}]
    criteria: [impact]
