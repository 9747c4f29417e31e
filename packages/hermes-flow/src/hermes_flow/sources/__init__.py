"""Readers. Content stops here: they pass on only names, times, counts and outcomes."""
