"""One folder for each host of agents. Nothing below this layer knows a host."""
