"""A suite's bundle: opening, verifying, comparing, exporting and running it again."""
