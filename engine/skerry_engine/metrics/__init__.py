"""One definition for each figure that an objective, a limit or a report can name."""

from skerry_engine.metrics import classification, complexity, cost, regression, signed
from skerry_engine.metrics.base import METRICS, Metric, describe_metrics

__all__ = [
    "METRICS",
    "Metric",
    "classification",
    "complexity",
    "cost",
    "describe_metrics",
    "regression",
    "signed",
]
