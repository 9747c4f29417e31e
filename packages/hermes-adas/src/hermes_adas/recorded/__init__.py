"""A protocol from logs: each is matched to its cell, and judged as a run of that cell is."""

from hermes_adas.recorded.assessing import DriveAssessment, assess_drives

__all__ = ["DriveAssessment", "assess_drives"]
