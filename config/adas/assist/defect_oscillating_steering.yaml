# Broken on purpose: its steering is stiff and hardly damped.
# It must fail adas.lane.steering_oscillation.
kind: hermes.adas-controller
schema_version: 1
acc: {}
lane: {frequency_radps: 3, damping: 0.05}
combined: {}
