"""Preregistered experiments, their records, and the exploration that leads to them."""
