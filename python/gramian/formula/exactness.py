"""Comparisons and differences that float64 alone would get wrong."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Floats
from gramian.data.frame import Exact, FloatType
from gramian.data.times import DAY


def snapped(values: Floats, literals: Sequence[float], storage: FloatType) -> Floats:
    """See `expressions.Snapped`."""
    if storage is np.float64 or not literals:
        return values
    written = np.sort(literals)
    stored = _as_stored(written, storage)
    places = stored.searchsorted(values).clip(max=len(stored) - 1)
    return np.where(stored[places] == values, written[places], values)


def untied(values: Floats, literals: Sequence[float], exact: Exact | None) -> Floats:
    """A long decimal that only rounds to a literal moves to the next float64 on its own side."""
    if exact is None or exact.values.dtype != object:
        return values
    values = values.copy()
    for literal in literals:
        rows = np.flatnonzero(values == literal)
        rows = rows[exact.values[rows] != literal]
        cells, written = exact.values[rows], Decimal(repr(literal))
        values[rows[cells < written]] = math.nextafter(literal, -math.inf)
        values[rows[cells > written]] = math.nextafter(literal, math.inf)
    return values


def positions(
    values: Floats, exact: Exact | None, literals: Sequence[Decimal], storage: FloatType
) -> Floats:
    """See `expressions.Position`. It counts the literals below a value, and those not above it."""
    found: NDArray[Any]
    if exact is None or exact.values.dtype.kind == "f":
        bounds = _as_stored(np.array(literals, np.float64), storage)
        below = bounds.searchsorted(values)
        found = 2 * below + (bounds.searchsorted(values, "right") > below)
    else:
        units = [Fraction(literal) / Fraction(exact.tick) for literal in literals]
        if exact.values.dtype == object:
            cells = np.where(np.isfinite(values), exact.values, 0)
            limits = np.array(units if exact.tick != 1 else literals, object)
            found = limits.searchsorted(cells) + limits.searchsorted(cells, "right")
        else:
            cells, held = exact.values, np.iinfo(exact.values.dtype)
            inside = [unit for unit in units if held.min <= unit <= held.max]
            floors = np.array(list(map(math.floor, inside)), cells.dtype)
            ceilings = np.array(list(map(math.ceil, inside)), cells.dtype)
            found = floors.searchsorted(cells) + ceilings.searchsorted(cells, "right")
            found += 2 * sum(unit < held.min for unit in units)
    return np.where(np.isfinite(values), found, values)


def elapsed_days(left: Exact, right: Exact) -> Floats:
    """See `expressions.Elapsed`."""
    (days, rest), (earlier_days, earlier_rest) = map(_days_and_nanoseconds, (left, right))
    elapsed: Floats = ((days - earlier_days) * DAY + (rest - earlier_rest)) / DAY
    for missing in (left.missing, right.missing):
        if missing is not None:
            elapsed[missing] = np.nan
    return elapsed


def _days_and_nanoseconds(times: Exact) -> tuple[Floats, Floats]:
    """Two parts that float64 holds exactly, and that do not depend on the unit."""
    per_day = Fraction(DAY) / Fraction(times.tick)
    ticks: NDArray[Any] = times.values
    if per_day.denominator > 1 or per_day >= 2**63:
        ticks, unit = ticks.astype(object) * times.tick, DAY
        return (ticks // unit).astype(np.float64), (ticks % unit).astype(np.float64)
    ticks = ticks if ticks.dtype == object else ticks.astype(np.int64, copy=False)
    days = ticks // int(per_day)
    rest = (ticks - days * int(per_day)).astype(np.float64)
    return days.astype(np.float64), rest * float(times.tick)


def _as_stored(literals: Floats, storage: FloatType) -> Floats:
    """A literal beyond the type's range spells none of its values, and stays as it is."""
    with np.errstate(over="ignore", under="ignore"):
        stored = literals.astype(storage).astype(np.float64)
    return np.where(np.isinf(stored) | (stored == 0), literals, stored)
