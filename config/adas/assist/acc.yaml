# ACC alone, with FCW and AEB. The driver steers.
kind: hermes.adas-controller
schema_version: 1
acc: {}
