"""Putting the gate into a repository, checking it and taking it out again."""
