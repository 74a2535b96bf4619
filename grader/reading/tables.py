"""Reads tables that have a header."""

from typing import TYPE_CHECKING

from grader.errors import UnusableFile

if TYPE_CHECKING:
    import polars as pl


def read_table(content: bytes, *, as_text: bool = False) -> "pl.DataFrame":
    """Columns of numbers come back numeric, unless `as_text` keeps every cell as written."""
    import polars as pl

    try:
        return pl.read_csv(
            content, infer_schema=not as_text, infer_schema_length=None, null_values=["NA"]
        )
    except pl.exceptions.PolarsError as error:
        raise UnusableFile("The file is not a .npy array or a CSV table.") from error
