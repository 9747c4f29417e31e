kind: hermes.suite
name: braking-sweep
description: A braking car ahead over a grid, and cut-ins drawn at random.
scenarios:
  - path: braking_lead.yaml
    grid:
      speed: {min: 30 km/h, max: 90 km/h, step: 20 km/h}
      gap: [15, 30, 60]
      decel: [3, 8]
    requirements:
      - {id: KEEP-CLEAR-1, metric: gap.min_m, at_least: 1}
  - path: near_cut_in.yaml
    random:
      count: 12
      draws:
        gap: {uniform: [8, 25]}
        other_speed: {normal: [40 km/h, 5 km/h], within: [30 km/h, 50 km/h]}
