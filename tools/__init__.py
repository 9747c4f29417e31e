"""Maintainers' tools, run by noxfile.py. They are in no wheel."""
