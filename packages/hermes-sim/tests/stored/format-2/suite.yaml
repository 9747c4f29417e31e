kind: hermes.suite
scenarios: [{path: approach.yaml, grid: {gap: [1, 2]}}]
