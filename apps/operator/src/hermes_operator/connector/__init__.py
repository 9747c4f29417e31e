"""Hermes Agent as capabilities: its API, governed runs, and delegation."""
