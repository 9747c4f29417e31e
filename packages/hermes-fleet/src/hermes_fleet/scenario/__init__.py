"""What a scenario file may say, and how its parameters are varied."""
