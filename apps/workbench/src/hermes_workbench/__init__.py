"""Hermes evidence as pages."""

from hermes_workbench.report import write_report

__version__ = "0.1.0+hermes"

__all__ = ["write_report"]
