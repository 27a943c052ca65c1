"""The values of a model's inputs: in place, computed, or yet to be read from a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gramian import _core
from gramian.arrays import Floats, Mask
from gramian.data.columns import NumberColumn
from gramian.data.table import Table


@dataclass(frozen=True, slots=True)
class Computed:
    """Columns that exist only for a range of rows at a time."""

    count: int
    evaluate: Callable[[int, int], list[Floats]]
    check: Callable[[int, int], None] | None = None
    """Raises for an infinite value, with more to say of its cause than the core has."""


type Values = _core.Columns | Computed


@dataclass(frozen=True, slots=True)
class PerBatch[Read]:
    """What each batch of a source gives for itself. It pickles, so that a worker can read it."""

    columns: Sequence[str]
    read: Callable[[Table], Read]


type AnyValues = Values | PerBatch[Values]


def values_of(column: NumberColumn) -> Values:
    return column.in_place or Computed(1, lambda start, stop: [column.numbers(start, stop)])


def zeros(rows: int, missing: Mask = None) -> _core.Columns:
    """An input that takes no memory. In no term, all it does is drop the `missing` rows."""
    return _core.Columns.from_array(np.broadcast_to(0.0, rows), missing)


def columns_of(values: Values, rows: int) -> list[Floats]:
    return values.evaluate(0, rows) if isinstance(values, Computed) else [values.to_float64()]


def rows_between(values: Values, start: int, stop: int) -> Values:
    if isinstance(values, Computed):
        return Computed(
            values.count, lambda begin, end: values.evaluate(start + begin, start + end)
        )
    return values.slice(start, stop)
