"""A scenario made ready to run: its network, its demand and the draws of each seed."""
