"""NumPy arrays, masked arrays and lists."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Codes, Floats, Mask
from gramian.data.columns import Column, FactorColumn, NumberColumn, float_type, unusable
from gramian.data.text_codes import by_bytes, by_identity, fixed_width_categories, text_categories
from gramian.data.times import TICKS, Clock, require_finite, zone_name
from gramian.errors import DataError

_FLOAT64 = np.dtype(np.float64)
# A block of dates this long stays in a core's cache while it is checked.
_BLOCK_ROWS = 1 << 16
_NUMBER_OBJECTS = frozenset(("integer", "floating", "mixed-integer-float", "decimal", "empty"))
_MOMENT_OBJECTS = frozenset(("date", "datetime", "datetime64"))


def as_array(values: object, name: str) -> tuple[NDArray[Any], Mask]:
    """The values without a copy if they are an array, and which of them are masked."""
    if type(values) is np.ndarray:
        return values, None
    if isinstance(values, np.ma.MaskedArray):
        mask = np.ma.getmask(values)
        return np.asarray(values.data), mask if isinstance(mask, np.ndarray) else None
    if hasattr(values, "toarray"):
        raise DataError(f"{name} is a sparse matrix; pass {name}.toarray(), or use factors.")
    if isinstance(values, list | tuple) and any(isinstance(value, str) for value in values[:1]):
        # As fixed-width text, every cell would take the space of the longest.
        return np.fromiter(values, object, len(values)), None
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"{name} is ragged: its rows differ in length.") from None
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        # NumPy would spell a list's numbers and NaNs as text.
        return np.array(values, dtype=object), None
    if isinstance(values, list | tuple) and _has_rounded_integers(array, values):
        return np.array(values, dtype=object), None
    return array, None


def _has_rounded_integers(array: NDArray[Any], values: list[Any] | tuple[Any, ...]) -> bool:
    """Whether NumPy rounded a list's long integers, as it does when the list has a NaN too."""
    if array.dtype != _FLOAT64 or array.ndim != 1:
        return False
    large = np.flatnonzero(np.abs(array) >= 2**53)
    return any(isinstance(values[row], int | np.integer) for row in large.tolist())


def is_real(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "fiub"


def stored_columns(array: NDArray[Any], missing: Mask) -> _core.Columns:
    """The columns of a real array. Only extended or byte-swapped types are copied."""
    dtype = array.dtype
    if dtype.kind == "f" and dtype.itemsize > 8:
        array = array.astype(np.float64)
    elif not dtype.isnative:
        array = array.astype(dtype.newbyteorder("="))
    return _core.Columns.from_array(array, missing)


def array_column(array: NDArray[Any], missing: Mask, name: str) -> Column:
    """The column for a one-dimensional array of any type."""
    kind = array.dtype.kind
    if array.dtype == _FLOAT64 and missing is None:
        columns = _core.Columns.from_array(array)
        return NumberColumn(len(array), lambda start, stop: array[start:stop], columns)
    if is_real(array):
        columns = stored_columns(array, missing)
        integers = (
            (lambda: (array.astype(array.dtype.name, copy=False), missing))
            if kind in "iu"
            else None
        )
        storage = float_type(array.itemsize) if kind == "f" else np.float64
        return NumberColumn.stored(columns, logical=kind == "b", integers=integers, storage=storage)
    if kind in "Mm":
        return time_column(array, missing, name)
    if kind not in "OUST":
        raise unusable(name, f"{array.dtype} values")
    if kind in "US" and len(array) and (missing is None or not missing.all()):
        return FactorColumn(
            len(array), lambda: fixed_width_categories(array, missing), is_text=True
        )
    if kind == "T" and missing is None and (text := _text_column(len(array), *by_bytes(array))):
        return text
    objects = array.astype(object, copy=False)
    if missing is not None:
        objects = np.where(missing, np.array(None), objects)
    return _object_column(objects, name)


def time_column(
    array: NDArray[Any], missing: Mask, name: str, zone: str | None = None
) -> NumberColumn:
    """The column for datetime64 or timedelta64 values. Dates with a `zone` are given in UTC."""
    unit, count = np.datetime_data(array.dtype)
    if unit not in TICKS:
        unit, count = "s", 1
    dtype = np.dtype(f"{array.dtype.kind}8[{count}{unit}]")

    def ticks(start: int = 0, stop: int | None = None) -> tuple[Codes, Mask]:
        times = array[start:stop].astype(dtype, copy=False)
        absent = np.isnat(times) if missing is None else np.isnat(times) | missing[start:stop]
        return times.view(np.int64), absent if absent.any() else None

    def numbers(start: int, stop: int) -> Floats:
        counts, absent = ticks(start, stop)
        return counts.astype(np.float64) if absent is None else np.where(absent, np.nan, counts)

    if dtype.kind == "M":
        for start in range(0, len(array), _BLOCK_ROWS):
            counts, absent = ticks(start, start + _BLOCK_ROWS)
            present = counts if absent is None else counts[~absent]
            require_finite(name, unit, (int(present.min(initial=0)), int(present.max(initial=0))))
    clock = Clock("date" if dtype.kind == "M" else "duration", zone)
    return NumberColumn(len(array), numbers, integers=ticks).as_times(clock, TICKS[unit] * count)


def _text_column(rows: int, places: Codes | None, distinct: NDArray[Any]) -> FactorColumn | None:
    """The column `distinct[places]`, or `distinct` without `places`. None unless it is text."""
    import pandas as pd

    objects = distinct.astype(object, copy=False)
    if pd.api.types.infer_dtype(objects, skipna=True) != "string":
        return None
    return FactorColumn(rows, lambda: text_categories(objects, places), is_text=True)


def _object_column(objects: NDArray[Any], name: str) -> Column:
    import pandas as pd

    if column := _text_column(len(objects), *by_identity(objects)):
        return column
    absent = pd.isna(objects)
    present = objects[~absent]
    holds = pd.api.types.infer_dtype(present)
    if holds in _MOMENT_OBJECTS:
        moments = pd.to_datetime(objects, utc=True).tz_localize(None)
        return time_column(moments.to_numpy(), None, name, _common_zone(present))
    if holds in ("timedelta", "timedelta64", "time"):
        spans = (
            objects if holds != "time" else np.where(absent, np.array(None), objects.astype(str))
        )
        return time_column(pd.to_timedelta(spans).to_numpy(), None, name)
    if holds in _NUMBER_OBJECTS or holds == "boolean" or all(map(_is_real_number, present)):
        values = np.full(len(objects), np.nan)
        try:
            values[~absent] = present
        except OverflowError:
            raise DataError(f"{name!r} holds a number too large for float64.") from None
        integers = (lambda: (objects, absent)) if holds == "integer" else None
        columns = _core.Columns.from_array(values)
        numbers = NumberColumn.stored(columns, logical=holds == "boolean", integers=integers)
        if holds not in ("integer", "boolean", "floating", "empty"):
            numbers.decimals = lambda: (objects, absent)
        elif holds == "floating" and isinstance(present[0], np.floating):
            numbers.storage = float_type(present[0].itemsize)
        return numbers
    for value in present:
        if not isinstance(value, str) and not _is_real_number(value):
            raise unusable(name, f"{type(value).__name__} objects")
    # A spreadsheet reader leaves numbers among text. As text, the formula layer can check them.
    text = np.where(absent, np.array(None), objects.astype(str).astype(object))
    return _object_column(text, name)


def _common_zone(moments: NDArray[Any]) -> str | None:
    if getattr(moments[0], "tzinfo", None) is None:
        return None
    # Keyed by `id`, since a tzinfo need not be hashable.
    zones = {id(zone := getattr(moment, "tzinfo", None)): zone for moment in moments}
    names = set(map(zone_name, zones.values()))
    return names.pop() if len(names) == 1 else "UTC"


def _is_real_number(value: object) -> bool:
    return isinstance(value, Real | Decimal | np.bool_)
