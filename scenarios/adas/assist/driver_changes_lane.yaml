name: driver-changes-lane
description: The driver overrides the steering to change lane, and hands it back.
actors:
  ego: {speed_mps: 80 km/h}
events:
  - name: steers
    when: {type: time, value_s: 2}
    actions:
      - {type: driver, steering: override}
      - {type: lane_change, actor: ego, lane: -2, duration_s: 4}
  - name: lets-go
    when: {type: time, value_s: 7}
    actions: [{type: driver, steering: scripted}]
duration_s: 12
