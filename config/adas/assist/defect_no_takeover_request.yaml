# Broken on purpose: outside its domain it drives on, and tells nobody.
# It must fail adas.modes.takeover_timing.
kind: hermes.adas-controller
schema_version: 1
acc: {}
lane: {}
combined: {degraded_s: 3600}
