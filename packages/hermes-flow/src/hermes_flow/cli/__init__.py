"""The command line."""

from ..history import observe
from ..output.html import render
from .commands import main as main

__all__ = ["observe", "render"]
