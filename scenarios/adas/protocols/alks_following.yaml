name: alks-following
description: The ego starts 0.7 s behind a steady lead, and would like to go faster.
parameters:
  speed_kph: {default: 40.0, min: 1}
actors:
  ego: {speed_mps: "${$speed_kph / 3.6}"}
  lead: {gap_m: "${0.7 * $speed_kph / 3.6}", speed_mps: "${$speed_kph / 3.6}"}
events:
  - name: set-speed
    actions:
      - type: speed
        actor: ego
        to_mps: ${max(min($speed_kph + 10, 60), $speed_kph) / 3.6}
        duration_s: 0.1
duration_s: 25
