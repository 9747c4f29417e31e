"""A controller's own questions to the decision backend, and how good its answers have been."""
