# Broken on purpose: it brakes at the last instant, with nothing in reserve.
# It must fail adas.aeb.brake_onset_margin.
kind: hermes.adas-controller
schema_version: 1
aeb: {partial_at: 0.98, full_at: 0.98, standoff_m: 0.3}
