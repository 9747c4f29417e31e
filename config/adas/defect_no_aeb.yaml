# Broken on purpose: it warns, and never brakes.
# It must fail adas.aeb.threat_response.
kind: hermes.adas-controller
schema_version: 1
aeb: {enabled: false}
