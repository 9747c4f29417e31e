# The gate for regression cases: --gate-config adas-regression. Every finding of the oracle is
# hard, and comfort is not judged, so that a case either passes or holds.
kind: hermes.gate
schema_version: 1
name: adas-regression
verifiers:
  adas.aeb: {min_onset_margin_s: 0.2}
  adas.fcw: {min_lead_s: 1.0}
  collision: {}
  boundary: {min_margin_m: 0}
severity:
  adas.aeb.brake_onset_margin: hard
  adas.fcw.warning_timing: hard
