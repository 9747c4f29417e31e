# Lane departure warning and lane keeping, with FCW and AEB. The driver has the pedals.
kind: hermes.adas-controller
schema_version: 1
lane: {function: keeping}
