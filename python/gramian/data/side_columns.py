"""Vectors that go beside a model's columns, as a column's name or as values."""

from typing import Any

from gramian.data.columns import Column, NumberColumn
from gramian.data.table import Table, as_table
from gramian.data.vectors import Alignment, as_column, require_numbers
from gramian.errors import DataError


def side_column(given: Any, argument: str, table: Table | None, alignment: Alignment) -> Column:
    """`given` is the name of a column of `table`, or a vector."""
    if isinstance(given, str):
        if table is None:
            raise DataError(f"{argument}={given!r} names a column, but there is no table of them.")
        return table.column(given)
    own_table = as_table(given, argument)
    if own_table is None:
        column = as_column(given, argument)
    elif len(own_table.names) == 1:
        column = own_table.column(own_table.names[0])
    else:
        raise DataError(f"{argument} must be one column, but has {len(own_table.names)}.")
    alignment.add(argument, column.rows, given)
    return column


def side_numbers(
    given: Any, argument: str, table: Table | None, alignment: Alignment
) -> NumberColumn:
    name = given if isinstance(given, str) else argument
    return require_numbers(side_column(given, argument, table, alignment), name)
