"""One day of a scenario: running it, and what can be read from it afterwards."""
