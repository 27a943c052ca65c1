"""The intervals of `cut`: where they lie, what they are called, and which holds a value."""

import math
from dataclasses import dataclass

import numpy as np

from gramian.arrays import Codes, Floats

# R widens the outer breaks by this share of the range, so that both extremes fall inside.
_MARGIN_DIVISOR = 1000
# R stops adding digits to the labels here, and numbers the intervals instead.
_MOST_LABEL_DIGITS = 12


@dataclass(frozen=True, slots=True)
class Intervals:
    breaks: tuple[float, ...]
    closed_right: bool
    closed_ends: bool
    """Whether the one outer break that would be left out is included."""


def equal_breaks(low: float, high: float, count: int) -> tuple[float, ...]:
    """The breaks of `count` intervals of equal width that cover `low` to `high`."""
    margin = (high - low or abs(low) or 1.0) / _MARGIN_DIVISOR
    ends = low - margin, high + margin
    inner = np.linspace(*(ends if low == high else (low, high)), count + 1)[1:-1]
    return (ends[0], *inner.tolist(), ends[1])


def interval_labels(intervals: Intervals, fewest_digits: int) -> tuple[str, ...]:
    """Labels such as `(0.993,3.33]`, with enough digits to tell the breaks apart."""
    count = len(intervals.breaks) - 1
    for digits in range(fewest_digits, max(fewest_digits, _MOST_LABEL_DIGITS) + 1):
        ends = [f"{end + 0.0:.{digits}g}".replace("inf", "Inf") for end in intervals.breaks]
        if len(set(ends)) == len(ends):
            break
    else:
        return tuple(f"Range_{number}" for number in range(1, count + 1))
    if math.isinf(intervals.breaks[0]) and math.isinf(intervals.breaks[-1]):
        ends[-1] = " Inf"  # R pads it to the width of "-Inf".
    opening = ["(" if intervals.closed_right else "["] * count
    closing = ["]" if intervals.closed_right else ")"] * count
    if intervals.closed_ends:
        opening[0], closing[-1] = "[", "]"
    return tuple(f"{opening[i]}{ends[i]},{ends[i + 1]}{closing[i]}" for i in range(count))


def interval_codes(intervals: Intervals, values: Floats) -> Codes:
    """The index of each value's interval, or -1 if it is missing or has none."""
    breaks = intervals.breaks
    count = len(breaks) - 1
    codes = np.searchsorted(breaks, values, "left" if intervals.closed_right else "right") - 1
    if intervals.closed_ends:
        codes[values == breaks[0]] = 0
        codes[values == breaks[-1]] = count - 1
    codes[codes == count] = -1  # Also catches NaN, which sorts last.
    return codes
