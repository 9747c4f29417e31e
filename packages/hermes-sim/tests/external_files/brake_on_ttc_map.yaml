inputs:
  target_valid: lead.present
  range: lead.gap_m
  range_rate: {signal: lead.closing_mps, scale: -1}
outputs:
  accel_mps2: {variable: decel_request, scale: -1, when: aeb_active}
