"""The folder that a worker changes: what it holds, what it held, and copies of it."""
