"""Regression models for any data set. X is numeric, with NaN where a value is missing."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from grader.arrays import Matrix, Vector
from grader.references.interactions import WithInteractions
from grader.references.lab import splines_on
from grader.references.tuning import (
    BOOSTING,
    FOLDS,
    FOREST,
    TREE_KNOBS,
    neighbour_knobs,
    prepared,
    tuned,
)

PENALTIES = np.logspace(-3, 4, 15)
MOST_POLYNOMIAL_COLUMNS = 15
MOST_SPLINE_COLUMNS = 50
FEWEST_VALUES_TO_SPLINE = 10


def regression_models(rows: int, columns: int) -> dict[str, BaseEstimator]:
    """Unfitted, for training data of that size."""
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    knots = 8 if rows >= 1000 else 4
    return {
        "mean": DummyRegressor(),
        "least_squares": prepared(LinearRegression()),
        "polynomial": tuned(polynomial(columns), {"powers__degree": (1, 2, 3)}, rows),
        "splines": tuned(splines(columns), {"splines__spline__n_knots": (2, 3, 5, 8, 12)}, rows),
        "splines_interactions": prepared(
            WithInteractions(_splines(knots), _ridge()),
            select=_strongest(MOST_SPLINE_COLUMNS, columns),
        ),
        "ridge": prepared(_ridge()),
        "lasso": prepared(LassoCV(cv=folds, max_iter=10_000)),
        "knn": tuned(neighbours(), neighbour_knobs(rows), rows),
        "tree": tuned(tree(), TREE_KNOBS, rows),
        "random_forest": prepared(RandomForestRegressor(max_features=0.5, **FOREST)),
        "gradient_boosting": prepared(HistGradientBoostingRegressor(**BOOSTING)),
    }


def neighbours(k: int = 5, distance: str = "euclidean") -> Pipeline:
    return prepared(KNeighborsRegressor(k, metric=distance))


def tree(depth: int | None = None, leaf_size: int = 1) -> Pipeline:
    return prepared(
        DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf_size, random_state=0)
    )


def polynomial(columns: int, degree: int = 2) -> Pipeline:
    return prepared(
        _ridge(),
        select=_strongest(MOST_POLYNOMIAL_COLUMNS, columns),
        powers=PolynomialFeatures(degree, include_bias=False),
    )


def splines(columns: int, knots: int = 8) -> Pipeline:
    return prepared(
        _ridge(), select=_strongest(MOST_SPLINE_COLUMNS, columns), splines=_splines(knots)
    )


def _splines(knots: int) -> BaseEstimator:
    return splines_on(_many_valued, knots)


def _many_valued(x: Matrix) -> list[int]:
    return [i for i, column in enumerate(x.T) if np.unique(column).size >= FEWEST_VALUES_TO_SPLINE]


def _ridge() -> RidgeCV:
    """Chooses its penalty by leave-one-out cross-validation."""
    return RidgeCV(alphas=PENALTIES)


def _strongest(most: int, columns: int) -> SelectKBest:
    """Expanding every column of a wide table would take minutes and overfit."""
    return SelectKBest(_covariance_sizes, k=min(most, columns))


def _covariance_sizes(x: Matrix, y: Vector) -> Vector:
    return np.asarray(np.abs((y - y.mean()) @ x))
