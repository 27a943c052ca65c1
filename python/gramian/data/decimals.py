"""Decimal columns: correctly rounded as numbers, and exact as keys.

The libraries' own casts multiply by a rounded power of ten, and make 0.35000000000000003 of 0.35.
"""

from decimal import Decimal
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Codes, Floats, Mask
from gramian.data.columns import NumberColumn
from gramian.data.identity import FLOAT64_DIGITS

# float64 holds the powers of ten up to this one.
_MOST_EXACT_SCALE = 22


class Decimals(Protocol):
    """One library's column of whole numbers, each to be divided by 10^scale."""

    rows: int
    scale: int

    def unscaled(self, start: int, stop: int) -> tuple[NDArray[np.int64], Mask] | None:
        """With 0 where they are missing. None unless all fit 64 bits."""

    def parsed(self, start: int, stop: int) -> Floats:
        """By way of their text, which is slow but rounds once."""

    def encoded(self) -> tuple[Codes, list[str]]:
        """Codes into the text of the distinct values."""


def decimal_column(source: Decimals) -> NumberColumn:
    def quotients(unscaled: tuple[NDArray[np.int64], Mask] | None, limit: int) -> Floats | None:
        """A division of two numbers that float64 holds exactly rounds once."""
        if unscaled is None or not 0 <= source.scale <= _MOST_EXACT_SCALE:
            return None
        whole, missing = unscaled
        if whole.min(initial=0) <= -limit or whole.max(initial=0) >= limit:
            return None
        values: Floats = whole / float(10**source.scale)
        if missing is not None:
            values[missing] = np.nan
        return values

    def numbers(start: int, stop: int) -> Floats:
        values = quotients(source.unscaled(start, stop), 2**53)
        return source.parsed(start, stop) if values is None else values

    def exact() -> tuple[NDArray[Any], Mask]:
        unscaled = source.unscaled(0, source.rows)
        if unscaled is not None and source.scale == 0:
            return unscaled
        if (values := quotients(unscaled, 10**FLOAT64_DIGITS)) is not None:
            return values, None
        codes, text = source.encoded()
        return np.array([*map(Decimal, text), 0], object)[codes], codes < 0

    return NumberColumn(source.rows, numbers, decimals=exact)
