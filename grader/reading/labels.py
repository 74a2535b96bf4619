"""Reads an instructor's labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.arrays import Vector
from grader.errors import TooLarge
from grader.reading.archives import unpacked
from grader.reading.limits import FOR_STAFF, MAX_ROWS
from grader.reading.npy import is_npy, read_npy
from grader.reading.vectors import as_vector


@dataclass(frozen=True)
class Labels:
    values: Vector
    ids: Sequence[str] | None = None
    """Each row's id as written, when the file has ids other than its row numbers."""
    usage: Sequence[str] | None = None
    """A Kaggle solution's Usage column: "public", "private" or "ignored" for each row."""
    remarks: tuple[str, ...] = ()
    """How the file was read, when that was not obvious."""
    numbered_by: str | None = None
    """The column of row numbers, in whose order the values are."""


def read_labels(content: bytes, *, rows: int | None = None) -> Labels:
    """`rows`, if it is known, settles whether a first line of 0 is a label or pandas's header."""
    content, remarks = unpacked(content, FOR_STAFF)
    if is_npy(content):
        array = read_npy(content)
        _check_count(array.size)
        return Labels(as_vector(array), remarks=tuple(remarks))

    from grader.reading.tabular.labels import labels_in
    from grader.reading.tabular.loading import load_table

    table = load_table(content, FOR_STAFF, rows)
    _check_count(table.cells.height)
    labels = labels_in(table)
    return replace(labels, remarks=(*remarks, *labels.remarks))


def _check_count(count: int) -> None:
    if count > MAX_ROWS:
        raise TooLarge(f"The file has {count:,} labels, and the limit is {MAX_ROWS:,}.")
