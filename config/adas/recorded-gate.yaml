# Warning and braking in a log: --gate-config adas-recorded. It needs no road.
kind: hermes.gate
schema_version: 1
name: adas-recorded
verifiers:
  adas.aeb: {min_onset_margin_s: 0.2}
  adas.fcw: {min_lead_s: 1.0}
  collision: {}
