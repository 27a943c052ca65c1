"""What a term learns its constants from."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gramian.arrays import Floats
from gramian.formula.polynomials import OrthogonalPolynomial, learn_orthogonal
from gramian.ranks import Ranked

type Bounds = tuple[float, float]

# The first rows nearly always show enough distinct values, which spares sorting the column.
_FIRST_ROWS = 2_000


class Sample(Protocol):
    """One or more numbers, none missing. Only quantiles need them all to be held."""

    def quantiles(self, shares: Sequence[float], within: Bounds | None = None) -> list[float]:
        """Of the values within these bounds; nothing if there are none."""

    def extremes(self) -> Bounds: ...

    def mean(self) -> float: ...

    def spread_about(self, center: float) -> float:
        """The root mean square about `center`, on n - 1 degrees of freedom."""

    def orthogonal(self, degree: int) -> OrthogonalPolynomial | None:
        """None unless there are more than `degree` distinct values."""


class HeldSample:
    """Each value stands for `counts` rows, which are never repeated in memory."""

    def __init__(self, values: Floats, counts: Floats | None = None) -> None:
        self._values, self._counts = values, counts

    def quantiles(self, shares: Sequence[float], within: Bounds | None = None) -> list[float]:
        values, counts = values_within(self._values, self._counts, within)
        return Ranked(values, counts).quantiles(shares).tolist() if values.size else []

    def extremes(self) -> Bounds:
        return float(self._values.min()), float(self._values.max())

    def mean(self) -> float:
        """With a second pass, which gives a constant column its exact value and so no spread."""
        rough = np.average(self._values, weights=self._counts)
        return float(rough + np.average(self._values - rough, weights=self._counts))

    def spread_about(self, center: float) -> float:
        squares, rows = np.square(self._values - center), float(self._values.size)
        if self._counts is not None:
            squares, rows = squares * self._counts, float(self._counts.sum())
        return math.sqrt(np.sum(squares) / (rows - 1)) if rows > 1 else math.nan

    def orthogonal(self, degree: int) -> OrthogonalPolynomial | None:
        if few_distinct(self._values, degree) is not None:
            return None
        return learn_orthogonal(self._values, degree, self._counts)


def values_within(
    values: Floats, counts: Floats | None, bounds: Bounds | None
) -> tuple[Floats, Floats | None]:
    if bounds is None or (within := (values >= bounds[0]) & (values <= bounds[1])).all():
        return values, counts
    return values[within], None if counts is None else counts[within]


def few_distinct(values: Floats, most: int) -> Floats | None:
    """The distinct values, sorted; None if there are more than `most`."""
    if np.unique(values[:_FIRST_ROWS]).size > most:
        return None
    distinct = np.unique(values)
    return distinct if distinct.size <= most else None
