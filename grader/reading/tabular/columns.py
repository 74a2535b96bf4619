"""Picks the ids and the one column of values out of a table of predictions or labels."""

import re
from collections.abc import Sequence

import polars as pl

from grader.arrays import Vector
from grader.errors import UnusableFile
from grader.reading.tabular.ids import (
    id_order,
    is_id_name,
    is_index_name,
    row_number_order,
    whole_numbers,
)
from grader.reading.tabular.numbers import as_numbers, looks_numeric
from grader.reading.tabular.table import Table, first_where
from grader.reading.vectors import check_finite
from grader.reading.wording import listed, quoted

# Ids come before or just after the values, so a wide table is not searched to its end.
ID_SEARCH_WIDTH = 4


def id_columns(
    table: Table, value_name: re.Pattern[str], ids: Sequence[str] | None = None
) -> list[str]:
    """The columns that identify rows, with those that a person chose before any index."""
    cells = table.cells
    if cells.width == 1:
        if is_id_name(cells.columns[0]):
            raise UnusableFile("The table has only a column of ids. Add a column of values.")
        return []
    names = [name for name in cells.columns if not value_name.fullmatch(name)]
    # R calls a vector's values x, and a column of row names that it has read back X.
    found = [
        name for name in names if is_id_name(name) or (is_index_name(name) and name.lower() != "x")
    ]
    del found[ID_SEARCH_WIDTH:]
    for name in names[:ID_SEARCH_WIDTH]:
        # Values can be a permutation too, as ranks are, so one column is always left for them.
        if name not in found and len(found) + 1 < cells.width and _identifies(cells[name], ids):
            found.append(name)
    if all(map(is_index_name, found)) and len(found) + 1 < cells.width:
        first = next(name for name in cells.columns if name not in found)
        if first in names and _is_meant_as_ids(cells[first]):
            found.append(first)
    return sorted(found, key=is_index_name)


def _identifies(column: pl.Series, ids: Sequence[str] | None) -> bool:
    if row_number_order(column) is not None:
        return True
    return ids is not None and id_order(column, ids) is not None


def _is_meant_as_ids(column: pl.Series) -> bool:
    """Whole numbers or words that hardly repeat."""
    filled = column.drop_nulls()
    if filled.n_unique() <= 0.7 * len(column):
        return False
    return not _holds_numbers(filled) or whole_numbers(filled) is not None


def _holds_numbers(column: pl.Series) -> bool:
    sample = column.drop_nulls().head(20)
    return column.dtype != pl.String or sum(map(looks_numeric, sample)) * 2 > len(sample)


def check_commas_separate(
    table: Table, names: Sequence[str], ids: Sequence[str] | None = None
) -> None:
    """With no header, lines such as 3,25 are an id and a value only if the ids are known ones."""
    if table.has_header or table.separator != "," or table.cells.width != 2:
        return
    if names and _identifies(table.cells[names[0]], ids):
        return
    if all(each.str.contains(r"^-?[0-9]+$").all(ignore_nulls=False) for each in table.cells):
        raise UnusableFile(
            f"{quoted(','.join(table.cells.row(0)))} on {table.place(0)} could be one number or "
            "two. Add a header line: value for one column, or id,value for two."
        )


def value_columns(
    table: Table, leaving_out: Sequence[str], value_name: re.Pattern[str]
) -> list[str]:
    """The columns that could hold the values. There is at least one."""
    others = [name for name in table.cells.columns if name not in leaving_out]
    if not others:
        raise UnusableFile(f"The table has only ids, in {listed(leaving_out)}. Add the values.")
    numeric = [name for name in others if _holds_numbers(table.cells[name])]
    return [name for name in others if value_name.fullmatch(name)] or numeric or others[-1:]


def values_of(table: Table, name: str, id_name: str | None = None) -> tuple[Vector, list[str]]:
    """A finite number for each row, in the file's order, and remarks on how they were read."""

    def place(row: int) -> str:
        row_id = None if id_name is None else table.cells[id_name][row]
        return table.place(row) + ("" if row_id is None else f" (id {quoted(row_id)})")

    cells = table.cells[name]
    numbers, unread = as_numbers(table, name)
    if unread is not None:
        raise UnusableFile(
            f"{quoted(cells[unread])} on {place(unread)} is not a number. "
            "Give a plain number for every row, with no units and nothing below the last row."
        )
    if (missing := first_where(numbers.is_null())) is not None:
        written = f", only {quoted(cells[missing])}" if cells[missing] not in (None, '""') else ""
        more = f" In all, {count:,} rows have none." if (count := numbers.null_count()) > 1 else ""
        raise UnusableFile(
            f"There is no value on {place(missing)}{written}.{more} Give a number for every row."
        )
    values = numbers.to_numpy(writable=True)
    check_finite(values, lambda row: f"on {place(row)}")
    remarks = []
    if cells.dtype == pl.String:
        marked = first_where(cells.str.contains(r",|\..*\."))
        if marked is not None:
            remarks.append(f"Read {quoted(cells[marked])} as {float(values[marked])!r}, and so on.")
    return values, remarks
