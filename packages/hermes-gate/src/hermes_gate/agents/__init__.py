"""Where coding agents meet the gate: lifecycle hooks and the delegate judge."""
