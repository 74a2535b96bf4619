"""The reference entries that go on a competition's board."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.arrays import Matrix, Vector
from grader.errors import Refusal, UnusableFile
from grader.metrics import Metric
from grader.progress import Track, silently
from hidden_data.catalogue import ORACLE, models_for
from hidden_data.dataset import Dataset, Training
from hidden_data.truth import truth_of

FEWEST_ROWS = 10
FEWEST_OF_A_CLASS = 5
MOST_ROWS = 50_000
MOST_VALUES = 2_000_000


class CannotFit(Refusal):
    """The training rows are too few for a model."""


@dataclass(frozen=True)
class Reference:
    name: str
    """Shown to students, so it never says which features matter."""
    model: str
    """Shown to staff only."""
    predictions: Vector
    hidden: bool = False


def default_references(
    dataset: Dataset, metric: Metric, track: Track = silently
) -> list[Reference]:
    training, recipe = dataset.training, dataset.recipe
    if training is None:
        return []
    keys = [key for key, model in models_for(recipe, metric).items() if model.is_default]
    # Without noise, the true function's line would only say that zero is zero.
    if recipe and truth_of(recipe).noise_floor:
        keys.append(ORACLE)
    return [
        fit_reference(key, training, recipe, metric)
        for key in track(keys, "Fitting references", len(keys))
    ]


def rows_to_fit(training: Training, metric: Metric) -> tuple[Matrix, Vector]:
    """All the training rows, or a fixed sample of a large set, without the rarest classes."""
    try:
        metric.check_labels(training.y_train)
    except UnusableFile as problem:
        raise UnusableFile(f"Among the training rows: {problem}") from problem
    rows, columns = training.x_train.shape
    if rows < FEWEST_ROWS:
        raise CannotFit(f"A reference model needs at least {FEWEST_ROWS} training rows.")
    most = min(MOST_ROWS, max(MOST_VALUES // columns, 1000))
    chosen = np.random.default_rng(0).permutation(rows) < most
    if metric.is_classification:
        classes, counts = np.unique(training.y_train[chosen], return_counts=True)
        learnable = classes[counts >= FEWEST_OF_A_CLASS]
        if learnable.size < 2:
            raise CannotFit(
                f"A classifier needs {FEWEST_OF_A_CLASS} training rows in each of two classes."
            )
        chosen &= np.isin(training.y_train, learnable)
    return training.x_train[chosen], training.y_train[chosen]


def fit_reference(
    key: str, training: Training, recipe: Mapping[str, Any] | None, metric: Metric
) -> Reference:
    """Fit on the training rows and predict the test rows. No test label is within reach."""
    from hidden_data.fitting import predictions_of

    models = models_for(recipe, metric)
    if key not in models:
        raise Refusal(f"There is no model {key!r} for this data. Choose from: {', '.join(models)}.")
    predictions = predictions_of(key, training, recipe, metric)
    return Reference(models[key].name, key, predictions, hidden=key == ORACLE)
