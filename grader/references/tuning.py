"""What the models for any data set share: preparing features, and choosing knobs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

FOLDS = 5
ENOUGH_TO_HOLD_OUT = 4000


def prepared(model: BaseEstimator, **steps: BaseEstimator) -> Pipeline:
    """Fill missing values with the training median and standardise, then the steps, then fit."""
    return Pipeline(
        [
            ("fill", SimpleImputer(strategy="median", keep_empty_features=True)),
            ("scale", StandardScaler()),
            *steps.items(),
            ("model", model),
        ]
    )


def tuned(
    model: Pipeline,
    knobs: Mapping[str, Sequence[Any]],
    rows: int,
    scoring: str | Callable[..., float] = "neg_mean_squared_error",
) -> GridSearchCV:
    """Chooses by cross-validation, or on one validation set when there are rows enough.

    `fit` is given the training rows and nothing else, so no test label can sway the choice.
    """
    splits = (
        KFold(FOLDS, shuffle=True, random_state=0)
        if rows < ENOUGH_TO_HOLD_OUT
        else ShuffleSplit(1, test_size=1 / FOLDS, random_state=0)
    )
    return GridSearchCV(model, knobs, scoring=scoring, cv=splits, error_score="raise")


def neighbour_knobs(rows: int) -> dict[str, Sequence[Any]]:
    return {
        "model__n_neighbors": [k for k in (1, 3, 5, 10, 20, 50, 100) if k <= rows / 2],
        "model__metric": ("euclidean", "manhattan"),
    }


TREE_KNOBS: dict[str, Sequence[Any]] = {
    "model__max_depth": (2, 3, 5, 8, 12, None),
    "model__min_samples_leaf": (1, 5, 20, 50),
}
FOREST = {"n_estimators": 100, "min_samples_leaf": 3, "random_state": 0}
# The number of rounds is chosen on validation rows.
BOOSTING = {"max_iter": 500, "early_stopping": True, "validation_fraction": 0.2, "random_state": 0}
