"""From a suite's sources to its cases and their gates."""
