"""Arrow tables, written one after another as one CSV or Parquet file."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import compute, csv

# A spreadsheet runs a cell that starts so, even in quotes, unless it is just a number.
_LIKE_A_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"^[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?$"


def write_parquet(tables: Iterable[Any], file: BinaryIO) -> None:
    """There must be at least one table, whose types the others take."""
    from pyarrow import parquet

    tables = iter(tables)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def write_csv(tables: Iterable[Any], file: BinaryIO) -> None:
    for number, table in enumerate(tables):
        names = _inert(pa.array(table.column_names)).to_pylist()
        columns = list(map(_inert, table.columns))
        text = pa.BufferOutputStream()
        options = csv.WriteOptions(include_header=number == 0)
        csv.write_csv(pa.table(columns, names), text, options)
        # Unbuffered output may take only a part, and say so by nothing but its count.
        unwritten = memoryview(text.getvalue())
        while unwritten:
            unwritten = unwritten[file.write(unwritten) :]


def _inert(column: Any) -> Any:
    """A leading apostrophe tells a spreadsheet that the cell is text."""
    if pa.types.is_primitive(column.type):
        return column
    text = column.cast(pa.string())
    is_live = compute.and_not(
        compute.match_substring_regex(text, _LIKE_A_FORMULA),
        compute.match_substring_regex(text, _NUMBER),
    )
    return compute.if_else(is_live, compute.binary_join_element_wise("'", text, ""), text)
