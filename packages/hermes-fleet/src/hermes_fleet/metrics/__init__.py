"""The metric registry, and the ways to name part of a day."""

from hermes_fleet.metrics.measures import Measure, Target
from hermes_fleet.metrics.registry import METRICS, REGISTRY_VERSION, Metric

__all__ = ["METRICS", "REGISTRY_VERSION", "Measure", "Metric", "Target"]
