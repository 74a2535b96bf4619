"""Metrics. Each is one function that returns its value and its per-row influence values.

A score's sampling error is, to first order, the mean of its influence values. Standard errors,
paired differences and rank ranges all follow from them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from grader.arrays import Vector
from grader.errors import Refusal, UnusableFile


@dataclass(frozen=True)
class Score:
    value: float
    influence: Vector

    @property
    def se(self) -> float:
        return standard_error(self.influence)


def standard_error(influence: Vector) -> float:
    """`np.std(influence) / np.sqrt(n)` to the last bit, without np.std's overhead."""
    rows = influence.size
    deviations = influence - influence.sum() / rows
    deviations *= deviations
    return sqrt(deviations.sum() / rows) / sqrt(rows)


Measure = Callable[[Vector, Vector], Score]
Check = Callable[[Vector], None]


def _any_values(values: Vector) -> None:
    """Every finite number will do."""


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    measure: Measure
    perfect: float
    """The score of exact predictions: 0 for an error, 1 for a metric where higher is better."""
    unbounded: bool
    """Whether one wild prediction can make the score arbitrarily bad."""
    check_labels: Check
    check_predictions: Check
    """Never sees a label, so its refusals cannot leak one."""

    @property
    def lower_is_better(self) -> bool:
        return self.perfect == 0

    @property
    def sign(self) -> int:
        """Multiplying by this makes lower better."""
        return 1 if self.lower_is_better else -1

    def shortfall(self, value: float) -> float:
        return self.sign * (value - self.perfect)

    def score(self, labels: Vector, predictions: Vector) -> Score:
        # A column minus a flat vector would broadcast into a plausible wrong score.
        if predictions.shape != labels.shape:
            raise ValueError(f"Shapes differ: {predictions.shape} and {labels.shape}")
        return self.measure(labels, predictions)


METRICS: dict[str, Metric] = {}


def metric(
    name: str,
    title: str,
    *,
    perfect: float = 0,
    unbounded: bool = True,
    labels: Check = _any_values,
    predictions: Check = _any_values,
) -> Callable[[Measure], Measure]:
    def register(measure: Measure) -> Measure:
        METRICS[name] = Metric(name, title, measure, perfect, unbounded, labels, predictions)
        return measure

    return register


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise Refusal(f"There is no metric {name!r}. Choose from: {', '.join(METRICS)}.")
    return METRICS[name]


def _mean_of(losses: Vector) -> Score:
    return Score(float(losses.sum() / losses.size), losses)


def _not_constant(labels: Vector) -> None:
    if labels.min() == labels.max():
        raise UnusableFile("All the labels are equal, so R² is undefined. Choose another metric.")


@metric("mse", "MSE")
def mean_squared_error(labels: Vector, predictions: Vector) -> Score:
    return _mean_of(np.square(labels - predictions))


@metric("rmse", "RMSE")
def root_mean_squared_error(labels: Vector, predictions: Vector) -> Score:
    squared = mean_squared_error(labels, predictions)
    root = sqrt(squared.value)
    return Score(root, squared.influence / (2 * root)) if root else squared


@metric("mae", "MAE")
def mean_absolute_error(labels: Vector, predictions: Vector) -> Score:
    return _mean_of(np.abs(labels - predictions))


@metric("r2", "R²", perfect=1, labels=_not_constant)
def r_squared(labels: Vector, predictions: Vector) -> Score:
    errors = mean_squared_error(labels, predictions)
    spread = _mean_of(np.square(labels - labels.mean()))
    unexplained = errors.value / spread.value
    influence = (unexplained * spread.influence - errors.influence) / spread.value
    return Score(1 - unexplained, influence)
