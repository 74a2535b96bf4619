"""Reads an instructor's features, and matches the labels to their rows."""

from dataclasses import replace
from math import prod

import numpy as np
import polars as pl

from grader.errors import Refusal, UnusableFile
from grader.reading import Labels, is_npy, read_labels, read_npy, read_table, table_format
from grader.reading.formats import GZIP_MAGIC, ZIP_MAGIC
from grader.reading.wording import listed, quoted
from hidden_data.dataset import Dataset
from hidden_data.encoding import encode, is_named_like_an_id, remarks_on_stray_words
from hidden_data.imported import NamedFile, reading

# Fewer rows could equal the labels by chance.
ENOUGH_TO_CALL_A_COPY = 20


def with_features(
    labels: NamedFile, x_train: NamedFile, y_train: NamedFile, x_test: NamedFile
) -> tuple[Labels, Dataset]:
    """The test labels in the order of the test features, and the data set."""
    train, train_ids, known = _paired(x_train, y_train)
    test, test_ids, hidden = _paired(x_test, labels)
    ids = {*train_ids, *test_ids}
    train, test = train.drop(ids, strict=False), test.drop(ids, strict=False)
    if not test.width:
        raise Refusal(f"{x_test.name} holds only ids. Give it at least one feature.")
    if missing := [name for name in test.columns if name not in train.columns]:
        raise Refusal(
            f"{x_test.name} has columns that {x_train.name} lacks: {listed(missing)}. "
            "Give both the same features."
        )
    unused = [name for name in train.columns if name not in test.columns]
    if unused and is_npy(x_train.content):
        raise Refusal(
            f"{x_train.name} has {train.width:,} columns and {x_test.name} has {test.width:,}. "
            "Give both the same features."
        )
    _check_numbers_stay_numbers(train, test, x_test)
    _check_numbers_stay_numbers(test, train, x_train)
    _check_labels_stay_hidden(hidden, known, test, x_test)

    remarks = [f"{labels.name}: {remark}" for remark in hidden.remarks]
    remarks += [f"{y_train.name}: {remark}" for remark in known.remarks]
    for file, table in ((x_train, train), (x_test, test)):
        remarks += [f"{file.name}: {remark}" for remark in remarks_on_stray_words(table)]
    if unused:
        remarks.append(f"The references leave out {listed(unused)}, which {x_test.name} lacks.")
    given = {"X_train": x_train, "y_train": y_train, "X_test": x_test}
    downloads = {role + _suffix(file): file.content for role, file in given.items()}
    training = encode(train, known.values, test)
    return hidden, Dataset(hidden.values, downloads, training, hidden.ids, remarks=remarks)


def _paired(features: NamedFile, labels: NamedFile) -> tuple[pl.DataFrame, list[str], Labels]:
    """The features, the names of their id columns, and a label for each row."""
    with reading(features) as content:
        table = _table(content)
    with reading(labels) as content:
        found = read_labels(content, rows=table.height)
    if found.values.size != table.height:
        raise Refusal(
            f"{features.name} has {table.height:,} rows and {labels.name} has "
            f"{found.values.size:,} labels. Give one label for each row."
        )
    if is_npy(features.content):
        return table, [], found
    id_names = [column.name for column in table if is_named_like_an_id(column)]
    if ids := found.ids or _row_numbers(labels, [table[name] for name in id_names]):
        position = {each: row for row, each in enumerate(ids)}
        for column in read_table(features.content, as_text=True):
            if set(column) == set(position):
                order = [position[each] for each in column]
                return table, [*id_names, column.name], _reordered(found, list(ids), order)
        if id_names and id_names != [""]:
            raise Refusal(
                f"The ids in {labels.name} are not those in the column {quoted(id_names[-1])} of "
                f"{features.name}. Check that the two files belong together."
            )
    return table, id_names, found


def _row_numbers(labels: NamedFile, id_columns: list[pl.Series]) -> list[str] | None:
    """Labels that are numbered 1, 2, 3 come in that order, which the features may not share."""
    if is_npy(labels.content):
        return None
    for column in id_columns:
        is_shuffled = column.dtype.is_integer() and not column.is_sorted()
        if is_shuffled and column.name in read_table(labels.content).columns:
            return column.sort().cast(pl.String).to_list()
    return None


def _reordered(labels: Labels, ids: list[str], order: list[int]) -> Labels:
    return replace(
        labels,
        values=labels.values[order],
        ids=[ids[row] for row in order],
        usage=labels.usage and [labels.usage[row] for row in order],
    )


def _table(content: bytes) -> pl.DataFrame:
    if not is_npy(content):
        return read_table(content)
    array = read_npy(content)
    if not (array.ndim and array.size):
        raise UnusableFile("The array has no rows. Save a row of features for each label.")
    values = array.reshape(len(array), prod(array.shape[1:])).astype(np.float64)
    return pl.from_numpy(values, [f"x{i}" for i in range(values.shape[1])], orient="row")


def _check_numbers_stay_numbers(one: pl.DataFrame, other: pl.DataFrame, file: NamedFile) -> None:
    for column in other.select(pl.col(pl.String)):
        cells, twin = column.drop_nulls(), one.get_column(column.name, default=None)
        is_all_words = cells.len() and not cells.cast(pl.Float64, strict=False).count()
        if is_all_words and twin is not None and twin.dtype.is_numeric() and twin.count():
            raise Refusal(
                f"The column {quoted(column.name)} of {file.name} holds text such as "
                f"{quoted(cells[0])}, and the other features have numbers there. Write both alike."
            )


def _check_labels_stay_hidden(
    hidden: Labels, known: Labels, test: pl.DataFrame, x_test: NamedFile
) -> None:
    if hidden.values.size < ENOUGH_TO_CALL_A_COPY:
        return
    if np.array_equal(hidden.values, known.values):
        raise Refusal(
            "The training labels are the same as the test labels, so students would download the "
            "answers. Check which file is which."
        )
    for column in test:
        if column.dtype.is_numeric() and np.array_equal(column.to_numpy(), hidden.values):
            raise Refusal(
                f"The column {quoted(column.name)} of {x_test.name} holds the test labels, so "
                "students would download the answers. Remove it."
            )


def _suffix(file: NamedFile) -> str:
    if is_npy(file.content):
        return ".npy"
    kind = table_format(file.content)
    if kind != "csv":
        return f".{kind}"
    if file.content.startswith(ZIP_MAGIC):
        return ".zip"
    if file.content.startswith(GZIP_MAGIC):
        return ".csv.gz"
    return next((end for end in (".tsv", ".txt") if file.name.lower().endswith(end)), ".csv")
