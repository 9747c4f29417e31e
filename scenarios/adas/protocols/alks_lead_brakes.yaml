name: alks-lead-brakes
description: The lead, 2 s ahead at the ego's speed, brakes to a stop.
parameters:
  speed_kph: {default: 60.0, min: 1}
  decel_g: {default: 0.6, min: 0.01}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  lead: {gap_m: "${2 * $speed_kph / 3.6}", speed_mps: "${$speed_kph / 3.6}"}
events:
  - name: lead-brakes
    when: {type: time, value_s: 4}
    actions: [{type: speed, actor: lead, to_mps: 0, rate_mps2: "${$decel_g * 9.80665}"}]
stop: {type: has_been, actor: ego, state: still, for_s: 1}
duration_s: 25
