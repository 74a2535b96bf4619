"""Metrics for predicted numbers."""

from math import sqrt

import numpy as np

from grader.arrays import Vector
from grader.errors import UnusableFile
from grader.metrics.definition import Score, mean_of, metric, refuse_any


def _varying(labels: Vector) -> None:
    if labels.min() == labels.max() or not labels.var():
        raise UnusableFile(
            "All the labels are equal, so there is no variance to explain. Choose another metric."
        )


def _non_negative_labels(labels: Vector) -> None:
    advice = "MSLE takes logarithms, so choose another metric."
    refuse_any(labels < 0, labels, "labels are negative", advice)


def _non_negative_predictions(predictions: Vector) -> None:
    advice = "MSLE takes logarithms. Clip them with np.maximum(pred, 0)."
    refuse_any(predictions < 0, predictions, "predictions are negative", advice)


@metric("mse", "MSE")
def mean_squared_error(labels: Vector, predictions: Vector) -> Score:
    return mean_of((labels - predictions) ** 2)


@metric("rmse", "RMSE")
def root_mean_squared_error(labels: Vector, predictions: Vector) -> Score:
    squared = mean_squared_error(labels, predictions)
    root = sqrt(squared.value)
    return Score(root, squared.influence / (2 * root)) if root else squared


@metric("mae", "MAE")
def mean_absolute_error(labels: Vector, predictions: Vector) -> Score:
    return mean_of(np.abs(labels - predictions))


@metric("median_ae", "Median AE", unbounded=False)
def median_absolute_error(labels: Vector, predictions: Vector) -> Score:
    errors = np.abs(labels - predictions)
    # Sorting once is quicker than selecting three times.
    ordered, last = np.sort(errors), errors.size - 1
    median = float(ordered[last // 2] + ordered[-1 - last // 2]) / 2
    # A row moves the median by half the slope of the errors' quantile function. The slope is
    # measured over a window that narrows as in Hall and Sheather (1988).
    reach = min(errors.size ** (-1 / 3), 0.5)
    low, high = np.interp(last * (0.5 + np.array([-reach, reach])), np.arange(last + 1), ordered)
    return Score(median, np.sign(errors - median) * (high - low) / (4 * reach))


@metric(
    "msle",
    "MSLE",
    labels=_non_negative_labels,
    predictions=_non_negative_predictions,
    wants="non-negative numbers",
)
def mean_squared_log_error(labels: Vector, predictions: Vector) -> Score:
    return mean_squared_error(np.log1p(labels), np.log1p(predictions))


@metric("r2", "R²", perfect=1, labels=_varying)
def r_squared(labels: Vector, predictions: Vector) -> Score:
    return _share_explained(mean_squared_error(labels, predictions), labels)


@metric("explained_variance", "Explained variance", perfect=1, labels=_varying)
def explained_variance(labels: Vector, predictions: Vector) -> Score:
    return _share_explained(_variance(labels - predictions), labels)


def _variance(values: Vector) -> Score:
    return mean_of(np.square(values - values.mean()))


def _share_explained(errors: Score, labels: Vector) -> Score:
    spread = _variance(labels)
    unexplained = errors.value / spread.value
    influence = (unexplained * spread.influence - errors.influence) / spread.value
    return Score(1 - unexplained, influence)
