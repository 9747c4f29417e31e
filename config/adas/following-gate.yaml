# ACC in a log: --gate-config adas-following. Few logs have the set speed, so its finding is soft.
kind: hermes.gate
schema_version: 1
name: adas-following
verifiers:
  adas.acc: {}
  collision: {}
severity:
  adas.acc.speed_error: soft
