"""Opens a table in whichever format it comes."""

from grader.errors import UnusableFile
from grader.reading.formats import refuse_other_kinds, table_format
from grader.reading.limits import Allowance
from grader.reading.npy import is_npy
from grader.reading.tabular.delimited import load_delimited
from grader.reading.tabular.header import with_header
from grader.reading.tabular.native import load_apart
from grader.reading.tabular.parquet import load_parquet
from grader.reading.tabular.table import Table
from grader.reading.tabular.workbook import load_workbook
from grader.reading.text import decode


def load_cells(content: bytes, allowance: Allowance) -> Table:
    """Every row that is not empty. Only Parquet knows its header at this stage."""
    kind = table_format(content)
    if kind == "parquet":
        table = load_apart(load_parquet, content, allowance, "Parquet file")
    elif kind == "xlsx":
        table = load_apart(load_workbook, content, allowance, "Excel workbook")
    elif is_npy(content):
        raise UnusableFile("This is a .npy array, not a table. Save it as CSV or .xlsx.")
    else:
        refuse_other_kinds(content)
        table = load_delimited(decode(content), allowance)
    if table.cells.is_empty():
        raise UnusableFile("The file is empty. Save it again, and check that it holds your data.")
    return table


def load_table(content: bytes, allowance: Allowance, rows: int | None = None) -> Table:
    """`rows`, if it is known, settles whether a first line of 0 is pandas's header."""
    table = load_cells(content, allowance)
    return table if table.has_header else with_header(table, rows)
