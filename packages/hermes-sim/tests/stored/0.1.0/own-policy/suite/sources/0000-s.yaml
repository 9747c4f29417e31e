parameters: {gap: 1}
actors: {ego: {speed_mps: 10}, wall: {gap_m: $gap}}
duration_s: 0.1
