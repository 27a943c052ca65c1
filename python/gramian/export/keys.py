"""Find a level from the value that an engine holds. The model knows it only by its label."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal

import numpy as np

from gramian.data.identity import FLOAT64_DIGITS, as_level
from gramian.data.levels import LOGICAL_LEVELS
from gramian.data.times import DAY, Clock
from gramian.errors import DataError
from gramian.export.elementary import nearest
from gramian.export.nodes import (
    NULL,
    Key,
    Node,
    apply,
    coalesce,
    lookup,
    read,
    steps,
    where,
    without_nan,
)
from gramian.formula import expressions as ex
from gramian.formula.labels import level_label, rounded_label

type ByLabel = Mapping[str, float]

_NUMBER = re.compile(r"-?(\d+(\.\d+)?(e[-+]\d+)?|Inf)")
_FAR_DATE = re.compile(r"(-\d+|\d{5,}|0000)-\d\d-\d\d.*")
# Up to here float64 holds every whole number.
_LARGEST_EXACT = 2**53
# Half a unit in the 15th digit, at most, as a share of the number.
_PRINTS_ALIKE = 5e-15


def text_of(column: ex.Column, *, normal: bool) -> Node:
    return read("normal text" if normal and column.exact else "text", column.name)


def by_text(column: ex.Column, values: ByLabel) -> Node:
    """A categorical of logicals or floats may be stored as those, which engines spell their way."""
    spellings: dict[str, float] = {}
    if values.keys() <= set(LOGICAL_LEVELS):
        for label, value in values.items():
            spellings[label.lower()] = spellings[str(LOGICAL_LEVELS.index(label))] = value
    elif all(map(_NUMBER.fullmatch, values)):
        spellings = {f"{k}.0": value for k, value in values.items() if k.lstrip("-").isdigit()}
    key = text_of(column, normal=not all(map(str.isascii, values)))
    return lookup(key, {**spellings, **values})


def by_truth(x: Node, values: ByLabel) -> Node:
    return lookup(x, {float(i): values.get(k, math.nan) for i, k in enumerate(LOGICAL_LEVELS)})


def by_time(column: ex.Column, clock: Clock, values: ByLabel) -> Node:
    return lookup(read("nanoseconds", column.name, column.kind), _by_nanosecond(clock, values))


def microseconds(days: Node) -> Node:
    """What tells computed dates apart."""
    return apply("round", days * (DAY // 1000))


def by_computed_date(days: Node, clock: Clock, values: ByLabel) -> Node:
    counts = _by_nanosecond(clock, values)
    return lookup(microseconds(days), {count / 1000: value for count, value in counts.items()})


def _by_nanosecond(clock: Clock, values: ByLabel) -> dict[int, float]:
    found = {}
    for label, value in values.items():
        if (count := clock.read(label)) is None and _FAR_DATE.fullmatch(label):
            raise DataError(f"The level {label!r} lies beyond the years 1 to 9999 of an export.")
        # No engine holds a fraction of a nanosecond.
        if isinstance(count, int):
            found[count] = value
    return found


def by_number(x: Node, column: ex.Column | None, values: ByLabel) -> Node:
    """`column` is given if `x` is its stored value. Numbers that print alike are one level."""
    label_of = level_label if column and column.exact else rounded_label
    rounded: dict[float, float] = {}
    exact: dict[Key, float] = {}
    for label, value in values.items():
        if not _NUMBER.fullmatch(label):
            continue
        number = float(label)
        is_long = abs(number) >= _LARGEST_EXACT and label.lstrip("-").isdigit()
        if label_of(number) == label and not (column and is_long):
            rounded[number] = value
        elif column and label_of(level := as_level(Decimal(label))) == label:
            exact[level] = value
    if all(number.is_integer() for number in rounded):
        if column and exact:
            exact |= {int(number): value for number, value in rounded.items()}
            rounded = {}
        # Among very large numbers, that margin would take in any fraction.
        is_short = max(map(abs, rounded), default=0) * _PRINTS_ALIKE < 0.5
        key = where(abs(x - nearest(x)) <= _PRINTS_ALIKE * abs(x), nearest(x)) if is_short else x
        found = lookup(key, rounded)
    else:
        x, levels = snapped(x, column.name, rounded) if column else x, sorted(rounded)
        breaks = [end for level in levels for end in _printed_as(level, label_of)]
        heights = [each for level in levels for each in (math.nan, rounded[level])]
        # No break lies beyond an infinite level.
        last = rounded.get(math.inf, math.nan)
        found = steps(without_nan(x), breaks, [*heights, last])
    return coalesce(lookup(read("stored", column.name), exact) if column else NULL, found)


def _printed_as(number: float, label_of: Callable[[float], str]) -> tuple[float, float]:
    """The least float64 that has this one's label, and the first above those."""
    label, ends = label_of(number), []
    for outwards in (-math.inf, math.inf):
        beside = Decimal(math.nextafter(number, outwards))
        half = Decimal(5).scaleb(beside.adjusted() - FLOAT64_DIGITS)
        edge = float(Decimal(label) + half.copy_sign(Decimal(outwards)))
        inside = (each for each in (edge, math.nextafter(edge, number)) if label_of(each) == label)
        ends.append(next(inside, number))
    return ends[0], math.nextafter(ends[1], math.inf)


def snapped(x: Node, column: str, literals: Iterable[float]) -> Node:
    """See `expressions.Snapped`. The engine says whether it stores the column as narrow floats."""
    written = np.array(sorted(literals, reverse=True))
    moved = NULL
    for bits in (16, 32):
        with np.errstate(over="ignore", under="ignore"):
            stored = written.astype(f"float{bits}").astype(np.float64)
        differs = (stored != written) & np.isfinite(stored) & (stored != 0)
        if differs.any():
            spelled = dict(zip(stored[differs].tolist(), written[differs].tolist(), strict=True))
            moved = where(read("is narrow", column, bits), lookup(x, spelled), moved)
    return coalesce(moved, x)
