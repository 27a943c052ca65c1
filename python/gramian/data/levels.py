"""Factor codes, and how to carry them from one list of levels to another."""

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


class Labelled(NamedTuple):
    """Codes, and the label that each stands for. Two codes may share a label."""

    codes: Codes
    labels: tuple[str, ...]


def recode(codes: Codes, targets: Sequence[int] | NDArray[Any]) -> Codes:
    """`targets[code]` for each code, in the narrowest type. A missing code stays missing."""
    # The missing code is -1, which takes the last entry.
    table = np.append(np.asarray(targets, np.intp), MISSING)
    return table.astype(np.min_scalar_type(-2 - table.max())).take(codes)


def sorted_codes(codes: Codes, distinct: NDArray[Any]) -> tuple[Codes, NDArray[Any]]:
    """Sort `distinct`, and renumber the codes into it."""
    order = distinct.argsort()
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
        if high - low < max(_NARROW_RANGE, values.size) and high <= np.iinfo(np.intp).max:
            steps = np.subtract(values, low, dtype=np.intp, casting="unsafe")
            occurs = np.bincount(steps) > 0
            return recode(steps, occurs.cumsum() - 1), np.flatnonzero(occurs) + low
    import pandas as pd  # NumPy would sort every row, where pandas hashes them.

    return sorted_codes(*pd.factorize(values, size_hint=_FEW_LEVELS))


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
