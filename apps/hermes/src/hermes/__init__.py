"""The `hermes` command."""

__version__ = "0.1.0+hermes"
