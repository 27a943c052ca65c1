"""Signs that a text column is not the factor it would be taken for."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Flags
from gramian.data.frame import Frame, Level
from gramian.data.levels import level_counts, recode
from gramian.errors import DataError, about_text, warn
from gramian.formula.labels import name_label
from gramian.text import folded, listing

_PLAIN_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_IS_PLAIN_NUMBER = re.compile(rf"[-+]?{_PLAIN_NUMBER}").fullmatch
# Also as people write them: 1,5 and 1.234,50 and 1 234 and $12 and 5% and (3) and 3-.
_GROUPED_NUMBER = r"\d{1,3}(?:[,.'\s]\d{3})+(?:[,.]\d+)?|\d+,\d+"
_IS_NUMBER = re.compile(
    rf"\s*[-+\u2212(]?[$€£¥]?(?:{_PLAIN_NUMBER}|{_GROUPED_NUMBER})(?:\s?[%$€£¥])?[-)]?\s*"
).fullmatch

# A unit or a flag has no digit but a power, which keeps out bands (18-24) and codes (4B7).
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?)"
_UNIT = r"(?:[^\d\s]\D{0,14}?(?:(?<=[mt^])[23]|/100 ?\D{1,3})?)?"
_MEASUREMENT = re.compile(
    rf"\s*(?:[<>~≈≤≥*]=?|ca?\.)?\s?[-+\u2212]?(?:{_CURRENCY}\s?)?"
    rf"(?P<number>{_GROUPED_NUMBER}|{_PLAIN_NUMBER})\s*(?P<unit>{_UNIT})\s*"
).fullmatch
_HAS_DIGIT = re.compile(r"\d").search
_IS_LETTERED = re.compile(r"\d+[A-Z]+").fullmatch

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR, _DAY = r"[12]\d{3}", r"[0-3]?\d"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?\s?(?:Z|[a-z]{3,4}|[-+]\d\d:?(?:\d\d)?)?"
_DATES = (
    rf"{_YEAR}([-/.])[01]?\d\1{_DAY}",
    rf"{_DAY}([-/.]){_DAY}\2(?:{_YEAR}|\d\d)",
    rf"{_DAY}[-/. ]*{_MONTH}[-/., ]*(?:{_YEAR}|\d\d)",
    rf"{_MONTH}[-/ ]?(?:{_DAY}(?:st|nd|rd|th)?[-/, ]+)?(?:{_YEAR}|\d\d)",
    rf"{_YEAR}[-/ ]{_MONTH}(?:[-/ ]{_DAY})?",
    rf"{_YEAR}[-/M](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])/{_YEAR}",
)
_IS_DATE = re.compile(
    rf"\s*(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATES)})(?:(?:T|,? ){_TIME})?\s*", re.IGNORECASE
).fullmatch
_IS_TIME_OR_PERIOD = re.compile(
    rf"\s*(?:\d?{_TIME}|{_YEAR}[- ]?[QW]\d\d?|Q[1-4][- ]{_YEAR})\s*", re.IGNORECASE
).fullmatch

# Fewer distinct values are likely a design's doses, waves or bands, such as "5 mg" and "10 mg".
_MANY_VALUES = 16
# A day's half hours, or a few years' quarters, are more often categories than not.
_MOST_PERIODS = 48
# Measurements share a few units and flags. Codes such as seats and addresses vary in both parts.
_MOST_UNITS = 4
# They end a sentence or mark a note. Others, as in A+, C# and 5', belong to the name.
_TRAILING_MARKS = " .,;:!?*\u2020\u2026\u3002"


def refuse_numbers_as_text(
    frame: Frame, name: str, *, may_be_factor: bool, counts: NDArray[np.intp] | None = None
) -> None:
    """Raise if most cells of a text column are numbers, measurements or dates.

    `counts` has each level's rows, if `frame` does not.
    """
    if not frame.is_text(name):
        return
    codes, levels, _ = frame.categories(name)
    if not _HAS_DIGIT("".join(map(str, levels))):
        return
    numeric = _matches(_IS_NUMBER, levels)
    if not numeric.any() and len(levels) < _MANY_VALUES:
        return
    # Counting takes a pass, which labels that look like nothing else are spared.
    rows = cache(lambda: level_counts(codes, len(levels)) if counts is None else counts)

    def is_most(chosen: Flags) -> bool:
        return bool(chosen.any() and 2 * rows()[chosen].sum() > rows().sum())

    if is_most(numeric):
        # The cell to show is the likeliest reason that the column was read as text.
        odd = ~_matches(_IS_PLAIN_NUMBER, levels) if numeric.all() else ~numeric
        found, target, shown = "numbers", "numbers", odd if odd.any() else numeric
    elif len(levels) < _MANY_VALUES:
        return
    elif is_most(shown := _matches(_IS_DATE, levels)) and shown.sum() >= _MANY_VALUES:
        found = target = "dates"
    elif is_most(shown := _matches(_IS_TIME_OR_PERIOD, levels)) and shown.sum() > _MOST_PERIODS:
        found, target = "times", "dates or durations"
    elif is_most(shown := _measurements(levels, rows)):
        found, target, shown = "numbers with a unit or a flag", "numbers", shown & ~numeric
    else:
        return
    row = int((recode(codes, shown) == 1).argmax())
    column = name_label(name)
    alternative = (
        f", or write factor({column}) if each value is a category" if may_be_factor else ""
    )
    message = (
        f"The column {column} is text, but its cells are mostly {found}: {frame.row_label(row)} "
        f"holds {levels[codes[row]]!r}. Convert the column to {target}{alternative}."
    )
    raise about_text(name, DataError(message))


def _matches(pattern: Callable[[Any], object], text: tuple[Level, ...]) -> Flags:
    return np.fromiter(map(bool, map(pattern, text)), np.bool_, len(text))


def _measurements(text: tuple[Level, ...], counts: Callable[[], NDArray[np.intp]]) -> Flags:
    """The levels that are a number with one of the commonest units, if the numbers are many."""
    matches = {i: match for i, cell in enumerate(text) if (match := _MEASUREMENT(str(cell)))}
    found = np.zeros(len(text), np.bool_)
    if len(matches) < _MANY_VALUES:
        return found
    rows: Counter[str] = Counter()
    for index, match in matches.items():
        rows[match["unit"]] += int(counts()[index])
    units = set(sorted(rows, key=lambda unit: (-rows[unit], unit))[:_MOST_UNITS])
    # 21A, 4B and 7D are codes, but 21K, 4M and 7B are amounts.
    letters = {m["unit"] for m in matches.values() if _IS_LETTERED(m.string)}
    if len(letters) > 2 and not letters <= set("KMBT"):
        units -= letters
    common = {i: match["number"] for i, match in matches.items() if match["unit"] in units}
    found[list(common)] = len(set(common.values())) >= _MANY_VALUES
    return found


def warn_of_lookalike_levels(frame: Frame, name: str) -> None:
    """Warn of levels that differ only by case, outer spaces, trailing punctuation or glyphs."""
    codes, levels, _ = frame.categories(name)
    keys = [_look(level) if isinstance(level, str) else level for level in levels]
    if len(set(keys)) == len(keys):
        return
    groups: dict[object, set[str]] = {}
    for index in np.flatnonzero(level_counts(codes, len(levels))).tolist():
        groups.setdefault(keys[index], set()).add(str(levels[index]))
    lookalikes = sorted(_told_apart(sorted(group)) for group in groups.values() if len(group) > 1)
    if lookalikes:
        warn(
            f"The column {name_label(name)} has levels that differ only by case, outer spaces, "
            "trailing punctuation or look-alike characters, and each counts as a level of its own: "
            f"{listing(lookalikes, most=5)}."
        )


def _look(level: str) -> str:
    plain = folded(level)
    return plain.rstrip(_TRAILING_MARKS) or plain


def _told_apart(levels: list[str]) -> str:
    """Look-alike characters, such as two kinds of space, are shown by their code points."""
    same_form = len({level.strip().casefold().rstrip(_TRAILING_MARKS) for level in levels}) == 1
    return " and ".join(map(repr if same_form else ascii, levels))
