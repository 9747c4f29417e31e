name: accelerator-override
description: The driver keeps the accelerator down towards a stopped car. AEB comes first.
actors:
  ego: {speed_mps: 50 km/h}
  stopped: {gap_m: 120}
events:
  - name: presses
    when: {type: time, value_s: 1}
    actions: [{type: driver, pedals: override}]
  - name: lets-go
    when: {type: speed, actor: ego, rule: below, value_mps: 1}
    actions: [{type: driver, pedals: scripted}]
duration_s: 14
