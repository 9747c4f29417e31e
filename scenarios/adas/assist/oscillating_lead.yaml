name: oscillating-lead
description: The lead's speed swings up and down, five times.
parameters:
  mean: 60 km/h
  swing: 1.0    # m/s each way
  period: 12.0
  radius: 1.0e+9   # metres, positive to the left; as good as straight
road:
  segments: [{length_m: 60}, {length_m: 80, radius_m: $radius, spiral: true}, {length_m: 1200, radius_m: $radius}]
actors:
  ego: {speed_mps: $mean}
  lead: {gap_m: 28, speed_mps: $mean}
events:
  - name: set-speed
    actions: [{type: speed, actor: ego, to_mps: "${$mean + 5}", duration_s: 0.1}]
  - name: swings
    actions:
      - type: speed_profile
        actor: lead
        entries:
          - {speed_mps: "${$mean - $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean + $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean - $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean + $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean - $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean + $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean - $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean + $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean - $swing}", after_s: "${$period / 2}"}
          - {speed_mps: "${$mean + $swing}", after_s: "${$period / 2}"}
duration_s: ${5 * $period}
