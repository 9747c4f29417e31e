"""What every part speaks of: records, refusals, JSON values and the agent's operations."""
