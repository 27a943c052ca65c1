"""Dates and durations as exact counts of nanoseconds, and their ISO 8601 text.

A date counts from 1970-01-01 in UTC, and a time of day from midnight.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian.data.frame import Kind
from gramian.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

type Nanoseconds = int | Decimal
"""An int, or a Decimal for NumPy's units that are finer than a nanosecond."""

SECOND = 10**9
DAY = 86_400 * SECOND
TICKS: dict[str, Nanoseconds] = {
    "D": DAY,
    "s": SECOND,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
    "ps": Decimal("1e-3"),
    "fs": Decimal("1e-6"),
    "as": Decimal("1e-9"),
}
TIME_KINDS = ("date", "duration")

_EPOCH = datetime(1970, 1, 1)
# Python's years run from 1 to 9999. Beyond these seconds, a zone keeps the offset it has there.
_ZONED_SECONDS = (-62 * 10**9, 253 * 10**9)
_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?"
_ISO_DATE = re.compile(rf"(\d{{4}}-\d\d-\d\d)(?:[ T]{_CLOCK} ?(Z|[-+]\d\d(?::?\d\d)?)?)?")
_DURATION = re.compile(rf"(-)?(?=\d)(?:(\d+) days? ?)?(?:{_CLOCK})?")
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?")


class Clock(NamedTuple):
    """What a column of times counts, and the zone in which its dates are read and written."""

    kind: Kind
    zone: str | None = None

    def label(self, count: Nanoseconds | float) -> str:
        """The text for a time. It is unique to the instant, whatever unit that was stored in."""
        nanoseconds = Decimal(repr(count)) if isinstance(count, float) else count
        if self.kind == "duration":
            days, rest = _floor_divmod(max(nanoseconds, -nanoseconds), DAY)
            parts = [f"{days} day{'s' * (days > 1)}"] if days else []
            parts += [_clock_text(rest)] if rest or not days else []
            return "-" * (nanoseconds < 0) + " ".join(parts)
        suffix = ""
        if self.zone is not None:
            seconds = min(max(int(nanoseconds // SECOND), _ZONED_SECONDS[0]), _ZONED_SECONDS[1])
            local = datetime.fromtimestamp(seconds, _zone(self.zone))
            offset = local.utcoffset() or timedelta()
            nanoseconds += _nanoseconds(offset)
            # When clocks go back, an hour comes twice.
            suffix = _offset_text(offset) if local.fold else ""
        days, rest = _floor_divmod(nanoseconds, DAY)
        day = str(np.datetime64(days, "D"))
        return f"{day} {_clock_text(rest)}{suffix}" if rest or suffix else day

    def read(self, text: str) -> Nanoseconds | None:
        """None if `text` spells no such time."""
        if self.kind == "duration":
            if not (match := _DURATION.fullmatch(text)):
                return None
            sign, days, *clock = match.groups()
            return (-1 if sign else 1) * (int(days or 0) * DAY + _clock_value(*clock))
        if not (match := _ISO_DATE.fullmatch(text)):
            return None
        day, hours, minutes, seconds, offset = match.groups()
        whole, fraction = _floor_divmod(_clock_value("0", "0", seconds), SECOND)
        try:
            of_day = time(int(hours or 0), int(minutes or 0), whole)
            local = datetime.combine(date.fromisoformat(day), of_day)
            zone = _zone(offset or self.zone or "Z")
        except ValueError:
            return None
        return (
            _nanoseconds(local - _EPOCH)
            - _nanoseconds(zone.utcoffset(local) or timedelta())
            + fraction
        )

    def as_pandas(self, values: Sequence[Any] | NDArray[Any]) -> pd.Index[Any]:
        """Nanoseconds as pandas' times, or as their labels if it has no unit for them."""
        import pandas as pd

        is_array = isinstance(values, np.ndarray)
        counts = np.asarray(values, None if is_array else object)
        for unit in ("us", "ns"):
            ticks = counts // TICKS[unit]
            if not (counts % TICKS[unit]).any() and abs(ticks).max(initial=0) < 2**63:
                if self.kind == "duration":
                    return pd.TimedeltaIndex(ticks.astype(np.int64).view(f"m8[{unit}]"))
                dates = pd.DatetimeIndex(ticks.astype(np.int64).view(f"M8[{unit}]"))
                return dates.tz_localize(UTC).tz_convert(self.zone) if self.zone else dates
        return pd.Index(list(map(self.label, counts.tolist())))


def require_finite(name: str, unit: str, extremes: Iterable[Any]) -> None:
    """`extremes` are a column's least and greatest ticks, or None if it has no values."""
    # DuckDB and PostgreSQL store the date 'infinity' as the largest count that its type holds.
    infinity = 2**31 - 1 if unit == "D" else 2**63 - 1
    if any(ticks is not None and abs(ticks) >= infinity for ticks in extremes):
        raise DataError(
            f"{name!r} holds an infinite date, or the first or last one that its type can hold. "
            "Replace it with a real date or a missing value, or filter out its rows."
        )


def in_nanoseconds(ticks: NDArray[Any], tick: Nanoseconds) -> NDArray[Any]:
    """Sorted ticks as nanoseconds: int64 if they fit, and otherwise Python's numbers."""
    largest = max(-int(ticks[0]), int(ticks[-1]), 1) if ticks.size else 1
    fits = isinstance(tick, int) and largest * tick < 2**63
    scaled: NDArray[Any] = ticks.astype(np.int64 if fits else object) * tick
    return scaled


def label_of(value: date | time | timedelta) -> str:
    """The `Clock.label` of a date, time or duration from Python or pandas."""
    if isinstance(value, timedelta):
        return Clock("duration").label(_nanoseconds(value))
    if isinstance(value, time):
        return Clock("duration").label(_nanoseconds(datetime.combine(_EPOCH, value, None) - _EPOCH))
    if not isinstance(value, datetime):
        return value.isoformat()
    since = value - (_EPOCH if value.tzinfo is None else _EPOCH.replace(tzinfo=UTC))
    return Clock("date", zone_name(value.tzinfo)).label(_nanoseconds(since))


def zone_name(zone: tzinfo | str | None) -> str | None:
    """The zone's name in the IANA database, or its fixed offset."""
    if zone is None:
        return None
    name = zone if isinstance(zone, str) else getattr(zone, "key", getattr(zone, "zone", None))
    if name is None and isinstance(zone, tzinfo):
        offset = zone.utcoffset(None)
        # dateutil shows a zone's name only as the path of its file.
        path = re.search(r"tzfile\('(?:.*zoneinfo/)?([^/].*)'\)", repr(zone))
        name = _offset_text(offset) if offset is not None else path and path[1]
    return "UTC" if name in (None, "+00:00", "Z", "Etc/UTC") else name


def require_same_clock(name: str, fitted: str | None, new: str | None) -> None:
    """Refuses to mix times with a zone and without: the latter count as UTC, so would be off."""
    if (fitted is None) != (new is None) and (fitted or new) != "UTC":
        had, has = (f"the time zone {zone}" if zone else "no time zone" for zone in (fitted, new))
        raise DataError(
            f"The column {name} had {had} when the model was fitted, and has {has} in this table. "
            + ("Give it its zone." if fitted else "Convert it to the fitted times, with no zone.")
        )


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    if name in ("Z", "UTC"):
        return UTC
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError:
        raise DataError(f"The time zone {name!r} is unknown. Install or upgrade tzdata.") from None


def _floor_divmod(value: Nanoseconds, unit: int) -> tuple[int, Nanoseconds]:
    """`divmod` that always rounds down. The built-in rounds a Decimal towards zero."""
    whole = int(value // unit)
    whole -= whole * unit > value
    return whole, value - whole * unit


def _nanoseconds(span: timedelta) -> int:
    microseconds = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    return microseconds * 1000 + int(getattr(span, "nanoseconds", 0))


def _clock_text(nanoseconds: Nanoseconds) -> str:
    seconds, rest = _floor_divmod(nanoseconds, SECOND)
    fraction = f"{Decimal(rest).scaleb(-9):f}".rstrip("0")[1:] if rest else ""
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def _clock_value(hours: str | None, minutes: str | None, seconds: str | None) -> Nanoseconds:
    value = (int(hours or 0) * 3600 + int(minutes or 0) * 60 + Decimal(seconds or 0)) * SECOND
    return int(value) if value == int(value) else value


def _offset_text(offset: timedelta) -> str:
    minutes = abs(offset) // timedelta(minutes=1)
    return f"{'-' if offset < timedelta() else '+'}{minutes // 60:02}:{minutes % 60:02}"
