# Broken on purpose: it minds the gap and ignores the speed, so it amplifies swings.
# It must fail adas.acc.string_stability.
kind: hermes.adas-controller
schema_version: 1
acc: {time_gap_s: 1.2, gap_gain: 0.4, speed_gain: 0}
lane: {}
combined: {}
