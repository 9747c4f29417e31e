"""Logs of drives that Hermes did not run, read into samples in SI units."""
