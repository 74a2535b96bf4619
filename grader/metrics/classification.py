"""Metrics for predicted classes and probabilities."""

import numpy as np

from grader.arrays import Mask, Vector
from grader.errors import UnusableFile
from grader.metrics.definition import Score, mean_of, metric, refuse_any

# Where scikit-learn clips, so that one confident mistake costs 36 and not infinity.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def _is_not_binary(values: Vector) -> Mask:
    return ~np.isin(values, (0, 1))


def _binary_labels(labels: Vector) -> None:
    advice = "This metric needs two classes, written as 0 and 1."
    refuse_any(_is_not_binary(labels), labels, "labels are neither 0 nor 1", advice)


def _both_classes(labels: Vector) -> None:
    _binary_labels(labels)
    if labels.min() == labels.max():
        raise UnusableFile(f"All the labels are {labels[0]:.0f}. This metric needs both classes.")


def _class_labels(labels: Vector) -> None:
    advice = "Number the classes, or choose a metric for regression."
    refuse_any(labels != np.rint(labels), labels, "labels are not whole numbers", advice)


def _probabilities(predictions: Vector) -> None:
    advice = "Give the probability of class 1, as in model.predict_proba(X_test)[:, 1]."
    is_outside = (predictions < 0) | (predictions > 1)
    refuse_any(is_outside, predictions, "predictions are outside 0 to 1", advice)


def _classes(predictions: Vector) -> None:
    is_fraction = predictions != np.rint(predictions)
    if is_fraction.any() and predictions.min() >= 0 and predictions.max() <= 1:
        raise UnusableFile(
            "These look like probabilities, and this metric wants class labels. "
            "Use model.predict(X_test), or a threshold such as (pred > 0.5).astype(int)."
        )
    advice = "Give a class label for each row, as in model.predict(X_test)."
    refuse_any(is_fraction, predictions, "predictions are not whole numbers", advice)


def _binary_classes(predictions: Vector) -> None:
    _classes(predictions)
    advice = "Give 1 for the positive class and 0 for the other."
    refuse_any(_is_not_binary(predictions), predictions, "predictions are neither 0 nor 1", advice)


@metric(
    "log_loss", "Log loss", labels=_binary_labels, predictions=_probabilities, wants="probabilities"
)
def log_loss(labels: Vector, predictions: Vector) -> Score:
    of_true_class = np.where(labels == 1, predictions, 1 - predictions)
    return mean_of(-np.log(of_true_class.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)))


@metric(
    "brier",
    "Brier score",
    unbounded=False,
    labels=_binary_labels,
    predictions=_probabilities,
    wants="probabilities",
)
def brier_score(labels: Vector, predictions: Vector) -> Score:
    # Averaged over both classes, which rounds tiny errors just as scikit-learn does.
    of_class_0 = np.square((1 - labels) - (1 - predictions))
    return mean_of((np.square(labels - predictions) + of_class_0) / 2)


@metric(
    "accuracy",
    "Accuracy",
    perfect=1,
    unbounded=False,
    labels=_class_labels,
    predictions=_classes,
    wants="classes",
)
def accuracy(labels: Vector, predictions: Vector) -> Score:
    return mean_of((labels == predictions).astype(np.float64))


@metric(
    "f1",
    "F1",
    perfect=1,
    unbounded=False,
    labels=_both_classes,
    predictions=_binary_classes,
    wants="classes",
)
def f1_score(labels: Vector, predictions: Vector) -> Score:
    hits, positives = mean_of(2 * labels * predictions), mean_of(labels + predictions)
    value = hits.value / positives.value
    return Score(value, (hits.influence - value * positives.influence) / positives.value)


@metric("auroc", "AUROC", perfect=1, unbounded=False, labels=_both_classes, wants="probabilities")
def area_under_roc_curve(labels: Vector, predictions: Vector) -> Score:
    """Only the order of the predictions matters. The influence values are DeLong's."""
    is_positive = labels == 1
    _, level = np.unique(predictions, return_inverse=True)

    def share_below(is_rival: Mask) -> Vector:
        """For each row, the share of the rivals that are predicted lower. A tie counts half."""
        rivals = np.bincount(level, weights=is_rival)
        return np.asarray((rivals.cumsum() - rivals / 2) / rivals.sum())[level]

    in_order = np.where(is_positive, share_below(~is_positive), 1 - share_below(is_positive))
    value, prevalence = float(in_order[is_positive].mean()), is_positive.mean()
    return Score(value, (in_order - value) / np.where(is_positive, prevalence, 1 - prevalence))
