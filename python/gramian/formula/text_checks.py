"""Signs that a text column is not the factor it would be taken for."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Flags
from gramian.data.frame import Frame, Level
from gramian.data.levels import level_counts, recode
from gramian.errors import DataError, warn
from gramian.formula.labels import name_label
from gramian.text import folded, listing

_PLAIN_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_IS_PLAIN_NUMBER = re.compile(rf"[-+]?{_PLAIN_NUMBER}").fullmatch
# Also as people write them: 1,5 and 1.234,50 and 1 234 and $12 and 5% and (3) and 3-.
_GROUPED_NUMBER = r"\d{1,3}(?:[,.'\s]\d{3})+(?:[,.]\d+)?|\d+,\d+"
_IS_NUMBER = re.compile(
    rf"\s*[-+\u2212(]?[$€£¥]?(?:{_PLAIN_NUMBER}|{_GROUPED_NUMBER})(?:\s?[%$€£¥])?[-)]?\s*"
).fullmatch


def refuse_numbers_as_text(
    frame: Frame, name: str, *, may_be_factor: bool, counts: NDArray[np.intp] | None = None
) -> None:
    """Raise if most cells of a text column are numbers, which were likely meant as such.

    `counts` has each level's rows, if `frame` does not.
    """
    if not frame.is_text(name):
        return
    codes, levels, _ = frame.categories(name)
    numeric = _matches(_IS_NUMBER, levels)
    if not numeric.any():
        return
    counts = level_counts(codes, len(levels)) if counts is None else counts
    if 2 * counts[numeric].sum() <= counts.sum():
        return
    # The cell to show is the likeliest reason that the column was read as text.
    odd = ~_matches(_IS_PLAIN_NUMBER, levels) if numeric.all() else ~numeric
    row = int((recode(codes, odd) == odd.any()).argmax())
    column = name_label(name)
    alternative = (
        f", or write factor({column}) if each value is a category" if may_be_factor else ""
    )
    raise DataError(
        f"The column {column} is text, but its cells are mostly numbers: {frame.row_label(row)} "
        f"holds {levels[codes[row]]!r}. Convert the column to numbers{alternative}."
    )


def _matches(pattern: Callable[[Any], object], text: tuple[Level, ...]) -> Flags:
    return np.fromiter(map(bool, map(pattern, text)), np.bool_, len(text))


def warn_of_lookalike_levels(frame: Frame, name: str) -> None:
    """Warn of levels that differ only by case, outer spaces or Unicode form."""
    codes, levels, _ = frame.categories(name)
    keys = [folded(level) if isinstance(level, str) else level for level in levels]
    if len(set(keys)) == len(keys):
        return
    groups: dict[object, set[str]] = {}
    for index in np.flatnonzero(level_counts(codes, len(levels))).tolist():
        groups.setdefault(keys[index], set()).add(str(levels[index]))
    lookalikes = sorted(_told_apart(sorted(group)) for group in groups.values() if len(group) > 1)
    if lookalikes:
        warn(
            f"The column {name_label(name)} has levels that differ only by case, outer spaces or "
            f"Unicode form, and each counts as a level of its own: {listing(lookalikes, most=5)}."
        )


def _told_apart(levels: list[str]) -> str:
    """Levels that differ in Unicode form print alike, so those are shown by their code points."""
    same_form = len({level.strip().casefold() for level in levels}) == 1
    return " and ".join(map(repr if same_form else ascii, levels))
