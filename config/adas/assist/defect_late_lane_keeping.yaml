# Broken on purpose: it steers back only once a wheel is over the line.
# It must fail adas.lane.edge_distance.
kind: hermes.adas-controller
schema_version: 1
lane: {function: keeping, keeping_preview_s: 0, keeping_margin_m: -0.3}
