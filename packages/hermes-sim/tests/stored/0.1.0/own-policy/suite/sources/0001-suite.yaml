kind: hermes.suite
scenarios: [{path: s.yaml, grid: {gap: [1, 0.5]}}]
