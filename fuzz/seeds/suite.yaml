kind: hermes.suite
name: gaps
requirements:
  - {id: REQ-1, metric: gap.min_m, at_least: 1}
scenarios:
  - path: run.yaml
    grid: {gap: [0.2, 30]}
