"""Reads an instructor's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.arrays import Vector
from grader.errors import UnusableFile
from grader.reading.npy import is_npy, read_npy
from grader.reading.tables import read_table
from grader.reading.vectors import as_vector


@dataclass(frozen=True)
class Labels:
    values: Vector
    ids: Sequence[str] | None = None
    """Each row's id as written, when the file has ids other than its row numbers."""
    usage: Sequence[str] | None = None
    """A Kaggle solution's Usage column: "public", "private" or "ignored" for each row."""


def read_labels(content: bytes) -> Labels:
    if is_npy(content):
        return Labels(as_vector(read_npy(content)))
    table = read_table(content)
    if table.width != 1 or not table.dtypes[0].is_numeric():
        raise UnusableFile("Give the labels as one column of numbers.")
    return Labels(as_vector(table.to_numpy()))
