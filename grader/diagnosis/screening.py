"""A cheap look at every feature and every pair, to choose the few that deserve a fit."""

import numpy as np
from numpy.typing import NDArray

from grader.arrays import Matrix, Vector
from grader.diagnosis.shapes import Features

MOST_FEATURES = 120
BINS = (12, 48)
PAIR_KNOTS = 4


class Screen:
    def __init__(self, features: Features, residuals: Vector) -> None:
        self.searched = _worth_searching(features, residuals)
        self._bins = [[features[each].bins(count) for count in BINS] for each in self.searched]
        self._factors = np.hstack(
            [features[each].directions(PAIR_KNOTS) for each in self.searched]
            or [np.empty((residuals.size, 0))],
            dtype=np.float32,
        )
        # Correlated or rare features have products whose variance is far from 1.
        squares = np.square(self._factors)
        self._product_sizes = np.maximum(squares.T @ squares, 1)

    def singles(self, residuals: Vector, count: int) -> list[tuple[int, ...]]:
        standard = _standard(residuals)
        pulls = np.square(standard @ self._factors) / residuals.size
        smooth = _promise(pulls.reshape(-1, PAIR_KNOTS - 1))
        rough = [max(_promise_of_bins(each, standard) for each in bins) for bins in self._bins]
        return [(self.searched[each],) for each in np.argsort(-np.maximum(smooth, rough))[:count]]

    def pairs(self, residuals: Vector, count: int) -> list[tuple[int, ...]]:
        weighted = self._factors * _standard(residuals)[:, None]
        pulls = np.square(weighted.T @ self._factors) / self._product_sizes
        features, width = len(self.searched), PAIR_KNOTS - 1
        first, second = np.triu_indices(features, 1)
        by_pair = pulls.reshape(features, width, features, width)[first, :, second, :]
        best = np.argsort(-_promise(by_pair.reshape(-1, width * width)))[:count]
        return [(self.searched[first[each]], self.searched[second[each]]) for each in best]


def _promise(pulls: Matrix) -> Vector:
    """The likely gain out of sample, where a column costs 2: of the simplest column, or of all."""
    promise: Vector = np.maximum(pulls[:, 0] - 2, (pulls - 2).sum(axis=1))
    return promise


def _promise_of_bins(bins: NDArray[np.intp], standard: Vector) -> float:
    sizes = np.bincount(bins)
    return float((np.bincount(bins, standard)[sizes > 0] ** 2 / sizes[sizes > 0] - 2).sum())


def _standard(residuals: Vector) -> Vector:
    standard: Vector = ((residuals - residuals.mean()) / (residuals.std() or 1)).astype(np.float32)
    return standard


def _worth_searching(features: Features, residuals: Vector) -> list[int]:
    varying = [index for index, feature in features.items() if feature.varies]
    if len(varying) <= MOST_FEATURES:
        return varying
    # A feature that matters only in a pair moves the residuals' size, though not their mean.
    signs = np.array([_standard(residuals), _standard(np.abs(residuals))])
    pulls = {each: np.square(signs @ features[each].directions(6)).sum() for each in varying}
    return sorted(sorted(varying, key=lambda each: -pulls[each])[:MOST_FEATURES])
