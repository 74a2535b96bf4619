"""Data sets made from an instructor's own files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from grader.errors import Refusal, UnusableFile
from grader.reading import read_labels
from hidden_data.dataset import Dataset


@dataclass(frozen=True)
class NamedFile:
    name: str
    content: bytes


@contextmanager
def reading(file: NamedFile) -> Iterator[bytes]:
    """With four files in play, a refusal has to say which one it means."""
    try:
        yield file.content
    except UnusableFile as problem:
        raise UnusableFile(f"{file.name}: {problem}") from problem


def from_files(
    labels: NamedFile,
    x_train: NamedFile | None = None,
    y_train: NamedFile | None = None,
    x_test: NamedFile | None = None,
) -> Dataset:
    if x_train and y_train and x_test:
        from hidden_data.feature_files import with_features

        test_labels, dataset = with_features(labels, x_train, y_train, x_test)
    elif x_train or y_train or x_test:
        raise Refusal("Give the training features, training labels and test features together.")
    else:
        with reading(labels) as content:
            test_labels = read_labels(content)
        dataset = Dataset(test_labels.values, {}, ids=test_labels.ids, remarks=test_labels.remarks)
    if test_labels.usage is None:
        return dataset
    usage = np.array(test_labels.usage)
    return replace(
        dataset,
        is_public=usage == "public",
        is_ignored=usage == "ignored",
        remarks=[*dataset.remarks, "The Usage column decides which rows are public."],
    )
