# Broken on purpose: it follows half a second behind.
# It must fail adas.acc.headway.
kind: hermes.adas-controller
schema_version: 1
acc: {time_gap_s: 0.4, standstill_gap_m: 2, speed_gain: 2.5}
lane: {}
combined: {}
