"""From the true state to the tracks of a vehicle's sensors, and their fused list."""
