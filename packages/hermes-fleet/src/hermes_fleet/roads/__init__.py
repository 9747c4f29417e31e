"""Road graphs: their coordinates, their routes, and the file that holds an imported map."""
