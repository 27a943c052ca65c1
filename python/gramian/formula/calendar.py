"""The intervals of `cut` on dates, which count days since 1970."""

import math

import numpy as np

from gramian.data.times import DAY, Clock

# NumPy's unit, the number of them in a period, and how many before 1970 some period starts.
# As in R, a week starts on Monday.
PERIODS = {
    "day": ("D", 1, 0),
    "week": ("D", 7, 3),
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("M", 12, 0),
}


def day_label(days: float, clock: Clock) -> str:
    """To the microsecond, which is about what float64 resolves."""
    return clock.label(1000 * round(days * (DAY // 1000))) if math.isfinite(days) else "-Inf"


def period_starts(
    first: float, last: float, period: str, clock: Clock, most: int
) -> tuple[float, ...] | None:
    """From that of the period with `first` to that of the one after `last`, in the clock's zone.

    None if the periods are more than `most`, or lie beyond the years of ISO text.
    """
    unit, length, lead = PERIODS[period]
    days = [np.datetime64(day_label(end, clock).split()[0]) for end in (first, last)]
    low, high = ((int(day.astype(f"M8[{unit}]").astype(int)) + lead) // length for day in days)
    if high - low >= most:
        return None
    starts = (np.arange(low, high + 2) * length - lead).astype(f"M8[{unit}]").astype("M8[D]")
    times = [time for start in starts if (time := clock.read(str(start))) is not None]
    return tuple([float(time / DAY) for time in times]) if len(times) == len(starts) else None
