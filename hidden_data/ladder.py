"""The reference entries that go on a new competition's board."""

from dataclasses import dataclass

from grader.arrays import Vector
from grader.metrics import Metric
from grader.progress import Track, silently
from hidden_data.dataset import Dataset

LAB_LADDER = {
    "base": "baseline",
    "spline_all": "splines",
    "spline_int18": "splines + 1 interaction",
    "spline_int18_05": "splines + 2 interactions",
}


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
    """Fit each model on the training rows alone, and predict the test rows."""
    training = dataset.training
    if training is None:
        return []
    from grader.references.lab import lab_models

    models = lab_models()
    ladder = LAB_LADDER if dataset.recipe else {"base": "baseline"}
    return [
        Reference(
            name,
            model,
            models[model].fit(training.x_train, training.y_train).predict(training.x_test),
        )
        for model, name in track(ladder.items(), "Fitting references", len(ladder))
    ]
