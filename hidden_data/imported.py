"""Data sets made from an instructor's own files."""

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from grader.arrays import Matrix
from grader.errors import Refusal
from grader.reading import is_npy, read_labels, read_npy, read_table
from hidden_data.dataset import Dataset, Training


@dataclass(frozen=True)
class NamedFile:
    name: str
    content: bytes


def from_files(
    labels: NamedFile,
    x_train: NamedFile | None = None,
    y_train: NamedFile | None = None,
    x_test: NamedFile | None = None,
) -> Dataset:
    test_labels = read_labels(labels.content)
    given = {"X_train": x_train, "y_train": y_train, "X_test": x_test}
    downloads = {
        role + PurePath(file.name).suffix.lower(): file.content
        for role, file in given.items()
        if file
    }
    if not (x_train and y_train and x_test):
        if downloads:
            raise Refusal("Give the training features, training labels and test features together.")
        return Dataset(test_labels.values, downloads)
    (train, names), (test, _) = _features(x_train), _features(x_test)
    training = Training(train, read_labels(y_train.content).values, test, names)
    if len(train) != len(training.y_train) or len(test) != len(test_labels.values):
        raise Refusal("The features and the labels have different numbers of rows.")
    return Dataset(test_labels.values, downloads, training)


def _features(file: NamedFile) -> tuple[Matrix, list[str]]:
    if is_npy(file.content):
        values = read_npy(file.content).astype(np.float64)
        return values, [f"x{column}" for column in range(values.shape[1])]
    table = read_table(file.content)
    return table.to_numpy().astype(np.float64), table.columns
