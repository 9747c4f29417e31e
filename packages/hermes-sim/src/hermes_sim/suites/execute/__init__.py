"""Run a plan's cases on workers, and keep each row the moment its case ends."""
