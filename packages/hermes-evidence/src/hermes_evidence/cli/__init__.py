"""The commands that work on any evidence."""
