"""Factor codes, and how to carry them from one list of levels to another."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Codes, Mask

MISSING = -1
LOGICAL_LEVELS = ("FALSE", "TRUE")

# Whole numbers this close together, or closer than they are many, are counted and not hashed.
_NARROW_RANGE = 1 << 16
# pandas would make its hash table as long as the column, which no cache holds.
_FEW_LEVELS = 1024
# So many rows nearly always show every level of a factor that has few, in microseconds.
_SAMPLE_ROWS = 8192


class Labelled(NamedTuple):
    """Codes, and the label that each stands for. Two codes may share a label."""

    codes: Codes
    labels: tuple[str, ...]


def recode(codes: Codes, targets: Sequence[int] | NDArray[Any]) -> Codes:
    """`targets[code]` for each code, in the narrowest type. A missing code stays missing."""
    # The missing code is -1, which takes the last entry.
    wide = np.asarray(targets, np.intp)
    table: Codes = np.empty(len(wide) + 1, _narrowest(int(wide.max(initial=0))))
    table[:-1], table[-1] = wide, MISSING
    return np.asarray(table.take(codes))


def _narrowest(largest_code: int) -> np.dtype[Any]:
    return np.min_scalar_type(-2 - largest_code)


def row_of_each(codes: Codes, levels: int) -> NDArray[np.intp]:
    """A row that has each level. Every level must have one."""
    rows = np.full(levels + 1, -1)
    for step in (len(codes) // _SAMPLE_ROWS + 1, 1):
        rows[codes[::step]] = np.arange(0, len(codes), step)
        if rows[:-1].min(initial=0) >= 0:
            break
    return rows[:-1]


def sorted_codes(codes: Codes, distinct: NDArray[Any]) -> tuple[Codes, NDArray[Any]]:
    """Sort `distinct`, and renumber the codes into it."""
    order = distinct.argsort()
    if not np.count_nonzero(order[1:] < order[:-1]):
        return codes, distinct
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return recode(codes, ranks), distinct[order]


def number_codes(values: NDArray[Any], missing: Mask = None) -> tuple[Codes, NDArray[Any]]:
    """Codes into the distinct values, which are sorted. NaN is missing too."""
    if missing is not None:
        codes = np.full(len(values), MISSING, np.int32)
        codes[~missing], distinct = number_codes(values[~missing])
        return codes, distinct
    if values.dtype.kind in "iu" and values.size:
        low, high = int(values.min()), int(values.max())
        if high - low < max(_NARROW_RANGE, values.size) and high <= sys.maxsize:
            return _counted_codes(values, low, high)
    import pandas as pd  # NumPy would sort every row, where pandas hashes them.

    return sorted_codes(*pd.factorize(values, size_hint=_FEW_LEVELS))


def _counted_codes(values: Codes, low: int, high: int) -> tuple[Codes, NDArray[np.intp]]:
    # Both sides may wrap around in the narrow type, and their difference is still right.
    steps = values.astype(_narrowest(high - low))
    steps -= np.array(low).astype(steps.dtype)
    occurs = np.zeros(high - low + 1, np.bool_)
    for step in (len(steps) // _SAMPLE_ROWS + 1, 1):
        occurs[steps[::step].astype(np.intp)] = True
        if np.count_nonzero(occurs) == len(occurs):
            return steps, np.arange(len(occurs)) + low
    return recode(steps, occurs.cumsum() - 1), np.flatnonzero(occurs) + low


def pair_codes(first: Codes, second: Codes, width: int) -> tuple[Codes, NDArray[np.int64]]:
    """Codes into the distinct pairs of codes, and for each pair `first * width + second`."""
    missing = (first < 0) | (second < 0)
    return number_codes(first.astype(np.int64) * width + second, missing if missing.any() else None)


def codes_among(factor: Labelled, levels: tuple[str, ...]) -> Codes:
    """Each row's index in `levels`, or a negative code. Copies only if the codes must change."""
    if factor.labels == levels[: len(factor.labels)]:
        return factor.codes
    indexes = {label: index for index, label in enumerate(levels)}
    return recode(factor.codes, [indexes.get(label, MISSING) for label in factor.labels])


def common_codes(left: Labelled, right: Labelled) -> tuple[Codes, Codes, tuple[str, ...]]:
    """The codes of two factors, over one list of levels."""
    levels = tuple(dict.fromkeys(left.labels + right.labels))
    return codes_among(left, levels), codes_among(right, levels), levels


def level_counts(codes: Codes, levels: int) -> NDArray[np.intp]:
    """The number of rows of each level."""
    return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=levels + 1)[1:]


def present_levels(factor: Labelled) -> tuple[str, ...]:
    """The labels that some row has, in order."""
    counts = level_counts(factor.codes, len(factor.labels))
    return tuple(dict.fromkeys(factor.labels[index] for index in np.flatnonzero(counts).tolist()))
