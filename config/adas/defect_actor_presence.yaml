# Broken on purpose: it brakes for any actor ahead, whatever that actor is doing.
# It must fail adas.aeb.no_false_intervention.
kind: hermes.adas-controller
schema_version: 1
aeb: {keep_clear_m: 50}
