"""Which stored values are one level. Equal values get one form, whatever type stores them."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from unicodedata import is_normalized, normalize

import numpy as np

from gramian.arrays import Codes, Floats
from gramian.data.frame import Categories, FloatType, Level
from gramian.data.levels import recode
from gramian.data.times import label_of

# Every decimal of this many digits has a float64 of its own, which prints as that decimal.
FLOAT64_DIGITS = 15


def normal_text(text: str) -> str:
    return normalize("NFC", text)


def is_normal(levels: Sequence[str]) -> bool:
    # A line break combines with nothing, so one call serves for all.
    return is_normalized("NFC", "\n".join(levels))


def as_level(value: Any) -> Level:
    if isinstance(value, str):
        return normal_text(value)
    if isinstance(value, Decimal):
        if value.is_finite() and value == (whole := int(value)):
            return whole
        return float(value) if Decimal(f"{float(value):.{FLOAT64_DIGITS}g}") == value else value
    if isinstance(value, date | time | timedelta):
        return label_of(value)
    if isinstance(value, np.floating | np.integer | np.bool_):
        value = value.item()
    return value if isinstance(value, int | float) else str(value)


def spelled(values: Floats, storage: FloatType) -> Floats:
    """For each float32 or float16 fraction, the shortest decimal that is stored as it."""
    with np.errstate(over="ignore"):
        narrow = values.astype(storage)
    fractions = (narrow == values) & (values != np.rint(values))
    decimals = values.copy()
    decimals[fractions] = narrow[fractions].astype(str).astype(np.float64)
    return decimals


def identified(stored: Categories, storage: FloatType = np.float64) -> Categories:
    """From a library's own distinct values. Those that turn out equal take the first's place."""
    codes, ordered = stored.codes, stored.ordered
    values: Sequence[Any] = stored.levels
    if storage is not np.float64:
        levels = spelled(np.array(values, np.float64), storage).tolist()
    elif (types := set(map(type, values))) <= {int} or (types == {str} and is_normal(values)):
        return stored
    else:
        levels = values if types == {float} else list(map(as_level, values))
    return Categories(*_merged(codes, levels), ordered)


def _merged(codes: Codes, levels: Sequence[Level]) -> tuple[Codes, tuple[Level, ...]]:
    if len(set(levels)) == len(levels):
        return codes, tuple(levels)
    places: dict[Level, int] = {}
    targets = [places.setdefault(level, len(places)) for level in levels]
    return recode(codes, targets), tuple(places)
