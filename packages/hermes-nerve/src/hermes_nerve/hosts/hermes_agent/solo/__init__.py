"""One card's run on a board of its own, in a folder, under a runner that outlives its starter.

Remote jobs and the arms of a matrix are such runs.
"""
