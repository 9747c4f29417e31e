"""Road graphs: their coordinates, their routes, and the networks that are built from them."""
