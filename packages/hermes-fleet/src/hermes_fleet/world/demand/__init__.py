"""Observed requests: a fixed trace, or imported trips."""
