"""The daemon: tokens, tools, workers and the HTTP server that joins them."""

from hermes_operator.daemon.server import serve

__all__ = ["serve"]
