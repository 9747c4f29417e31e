# Broken on purpose: it brakes early, and takes the next lane for its own.
# It must fail adas.aeb.no_false_intervention.
kind: hermes.adas-controller
schema_version: 1
perception: {side_margin_m: 2.5}
aeb: {partial_at: 0.2, full_at: 0.3, standoff_m: 4}
