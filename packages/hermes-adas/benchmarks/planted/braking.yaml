parameters: {speed: 50 km/h, headway: 1.5, decel: 4.0}
step_s: 0.05
actors:
  ego: {speed_mps: $speed}
  lead: {gap_m: "${$speed * $headway}", speed_mps: $speed}
init: [{type: speed, actor: lead, to_mps: 0, rate_mps2: $decel}]
duration_s: 2
