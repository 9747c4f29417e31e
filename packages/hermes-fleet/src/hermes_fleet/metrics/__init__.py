"""The metric registry, and the ways to name part of a day."""

from hermes_fleet.metrics.measures import Measure
from hermes_fleet.metrics.registry import METRICS, Metric

__all__ = ["METRICS", "Measure", "Metric"]
