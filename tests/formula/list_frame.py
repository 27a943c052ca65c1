"""The simplest `Frame`, so that these tests need no table library."""

import math
from dataclasses import dataclass

import numpy as np

from gramian.formula import Categories


@dataclass(frozen=True)
class Declared:
    """A categorical column."""

    cells: list
    levels: list


class ListFrame:
    """Columns as lists, with None for a missing cell. The arrays it hands out are read-only."""

    def __init__(self, columns):
        self._columns = columns
        self._categories = {}
        self.names = list(columns)
        self.rows = len(self._cells(self.names[0]))

    def kind(self, name):
        first = next((cell for cell in self._cells(name) if cell is not None), None)
        if isinstance(self._columns[name], Declared) or isinstance(first, str):
            return "factor"
        return "logical" if isinstance(first, bool) else "number"

    def is_text(self, name):
        return self.kind(name) == "factor" and not isinstance(self._columns[name], Declared)

    def numbers(self, name, start, stop):
        cells = self._cells(name)[start:stop]
        return _read_only([math.nan if cell is None else cell for cell in cells], np.float64)

    def categories(self, name):
        if name not in self._categories:
            column, cells = self._columns[name], self._cells(name)
            if self.kind(name) == "number":
                cells = [None if cell is None else float(cell) for cell in cells]
            levels = column.levels if isinstance(column, Declared) else sorted(set(cells) - {None})
            codes = {level: code for code, level in enumerate(levels)}
            self._categories[name] = Categories(
                _read_only([codes.get(cell, -1) for cell in cells], np.int32), tuple(levels)
            )
        return self._categories[name]

    def row_label(self, row):
        return f"row {row}"

    def _cells(self, name):
        column = self._columns[name]
        return column.cells if isinstance(column, Declared) else column


def _read_only(values, dtype):
    array = np.array(values, dtype)
    array.flags.writeable = False
    return array


def table(**columns):
    return ListFrame(columns)


def example(**columns):
    """Eight rows of y, x, z and g, with `columns` added or put in their place."""
    return ListFrame(
        {
            "y": [2, 3, 7, 5, 11, 9, 14, 12],
            "x": [1, 2, 3, 4, 5, 6, 7, 8],
            "z": [3, 1, 4, 1, 5, 9, 2, 6],
            "g": list("aabbbccc"),
            **columns,
        }
    )
