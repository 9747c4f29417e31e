"""Oracles for ACC, lane support, the combined assist and UN R157, from the true state."""
