"""From a file or a mapping to a scenario, its data files and its policies."""
