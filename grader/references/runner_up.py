"""The lab's runner-up: ridge on hundreds of generated features, none of them picked by hand.

The original code is lost, so this follows the lab's list of the features.
"""

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from grader.arrays import Matrix

KNOTS = (-2, -1, 0, 1, 2)
PROJECTIONS = 8


def runner_up() -> Pipeline:
    return make_pipeline(
        StandardScaler(),
        FunctionTransformer(many_features),
        StandardScaler(),
        RidgeCV(alphas=np.logspace(-1, 3, 9)),
    )


def many_features(x: Matrix) -> Matrix:
    size = np.abs(x)
    directions = np.random.default_rng(0).standard_normal((x.shape[1], PROJECTIONS))
    projections = x @ directions
    return np.column_stack(
        [
            *(x, x**2, np.sign(x) * np.sqrt(size), np.log1p(size), 1 / (1 + size)),
            *(np.tanh(x), x / (1 + size), np.arctan(x)),
            *(np.sin(x), np.cos(x), np.sin(2 * x), np.cos(2 * x)),
            *(np.maximum(x - knot, 0) for knot in KNOTS),
            *(np.maximum(knot - x, 0) for knot in KNOTS),
            *(np.exp(-((x - knot) ** 2)) for knot in KNOTS),
            *(size.sum(axis=1), np.linalg.norm(x, axis=1), (x**2).sum(axis=1)),
            *(x.max(axis=1), x.mean(axis=1), x.std(axis=1)),
            _pairwise_products(x),
            _crossed(np.log1p(size), x),
            _crossed(np.tanh(x), x),
            *(projections, projections**2, _pairwise_products(projections)),
        ]
    )


def _pairwise_products(x: Matrix) -> Matrix:
    first, second = np.triu_indices(x.shape[1], k=1)
    return x[:, first] * x[:, second]


def _crossed(shaped: Matrix, x: Matrix) -> Matrix:
    """Each column of `shaped` times every other column of `x`."""
    first, second = np.nonzero(~np.eye(x.shape[1], dtype=bool))
    return shaped[:, first] * x[:, second]
