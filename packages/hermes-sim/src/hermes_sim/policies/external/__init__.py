"""Controllers that are not Python: `exec:COMMAND` and `fmu:FILE`, each in a process of its own."""
