"""Metrics. Each is one function that returns its value and its per-row influence values.

A score's sampling error is, to first order, the mean of its influence values. Standard errors,
paired differences and rank ranges all follow from them.
"""

from grader.metrics.definition import METRICS, Metric, Score, metric, metric_named, standard_error
from grader.metrics.regression import mean_squared_error

# Importing a module registers its metrics, and menus list them in that order.
# isort: split
from grader.metrics import classification

__all__ = [
    "METRICS",
    "Metric",
    "Score",
    "classification",
    "mean_squared_error",
    "metric",
    "metric_named",
    "standard_error",
]
