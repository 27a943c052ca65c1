"""Factor codes, and how to carry them from one list of levels to another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian.formula.frame import Codes

MISSING = -1
LOGICAL_LEVELS = ("FALSE", "TRUE")


class Labelled(NamedTuple):
    """Codes, and the label that each stands for. Two codes may share a label."""

    codes: Codes
    labels: tuple[str, ...]


def recode(codes: Codes, targets: Sequence[int]) -> Codes:
    """`targets[code]` for each code. A missing code stays missing."""
    table = np.array([*targets, MISSING], dtype=np.int32)
    recoded = table.take(codes.astype(np.intp, copy=False), mode="clip")
    recoded[codes < 0] = MISSING
    return recoded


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
    return np.bincount(codes[codes >= 0].astype(np.intp, copy=False), minlength=levels)


def present_levels(factor: Labelled) -> tuple[str, ...]:
    """The labels that some row has, in order."""
    counts = level_counts(factor.codes, len(factor.labels))
    return tuple(dict.fromkeys(factor.labels[index] for index in np.flatnonzero(counts).tolist()))
