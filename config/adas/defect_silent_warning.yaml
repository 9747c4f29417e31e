# Broken on purpose: it brakes well, and never warns.
# It must fail adas.fcw.warning_timing.
kind: hermes.adas-controller
schema_version: 1
fcw: {enabled: false}
