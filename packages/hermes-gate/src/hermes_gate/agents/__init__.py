"""Where coding agents meet the gate: lifecycle hooks, Codex and the delegate judge."""
