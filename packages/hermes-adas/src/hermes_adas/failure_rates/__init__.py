"""How often a run fails, when its parameters and its seed are drawn at random."""
