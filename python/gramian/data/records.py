"""New rows as programs have them: one record, a list of records, or a grid with some scalars."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gramian.data.numpy_columns import as_array
from gramian.data.vectors import as_column, is_instance
from gramian.errors import DataError


def is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def only_record(new: Any) -> Any:
    """The one dict of scalars or row of a matrix that `new` seems to be, or else None."""
    if type(new) is list and len(new) == 1:
        new = new[0]
    if type(new) is dict:
        return new if new and is_scalar(next(iter(new.values()))) else None
    if type(new) is np.ndarray and (new.ndim == 1 or (new.ndim == 2 and len(new) == 1)):
        return new if new.ndim == 1 else new[0]
    if is_instance(new, "pandas", "Series") and _has_fields(new):
        return dict(zip(new.index.tolist(), new.tolist(), strict=True))
    return None


def as_columns(new: Any, needed: Callable[[Sequence[str]], Sequence[str]]) -> Any:
    """Records or scalars as a dict of vectors, and anything else as it is.

    `needed` gives the columns that are read, from those that there are. A record's other fields may
    hold anything.
    """
    if is_instance(new, "pandas", "Series"):
        # A model that takes its columns by position names none, and reads a Series itself.
        named = set(needed(()))
        if _has_fields(new) and (not named.isdisjoint(new.index) or not needed(new.index[:1])):
            new = dict(new.items())
        elif named == {new.name}:
            return {new.name: new}
    if isinstance(new, Mapping):
        return _broadcast(new, _among(needed, new))
    first = new[0] if isinstance(new, list | tuple) and new else None
    # A dict of vectors is one batch of a source.
    if isinstance(first, Mapping) and all(is_scalar(first[name]) for name in _among(needed, first)):
        return _gathered(new, needed)
    return new


def _has_fields(series: Any) -> bool:
    return len(series) > 0 and isinstance(series.index[0], str)


def _among(
    needed: Callable[[Sequence[str]], Sequence[str]], fields: Mapping[Any, Any]
) -> list[Any]:
    """A model that reads no column counts the rows of the first."""
    wanted = set(needed(list(map(str, fields))))
    return [name for name in fields if str(name) in wanted] or list(fields)[:1]


def _broadcast(fields: Mapping[Any, Any], names: Sequence[Any]) -> Mapping[Any, Any]:
    scalars = [name for name in names if is_scalar(fields[name])]
    if not scalars:
        return fields
    vectors = (as_column(fields[name], str(name)) for name in names if name not in scalars)
    rows = next((column.rows for column in vectors), 1)
    cells = {name: as_array([fields[name]], str(name))[0] for name in scalars}
    return {**fields, **{name: np.broadcast_to(cell, rows) for name, cell in cells.items()}}


def _gathered(
    records: Sequence[Any], needed: Callable[[Sequence[str]], Sequence[str]]
) -> dict[Any, list[Any]]:
    """A field that some records lack is missing in those."""
    fields: dict[Any, Any] = {}
    for number, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise DataError(f"Record {number} is {type(record).__name__}, and not a dict.")
        fields.update(record)
    wanted = _among(needed, fields)
    # The others stay, for an error to propose.
    return {name: [r.get(name) for r in records] if name in wanted else [] for name in fields}
