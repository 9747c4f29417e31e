"""Reference drivers from the UN R157 literature, to compare a controller with."""
