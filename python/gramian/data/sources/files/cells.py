"""Text cells as values. Every cell of a column is held to one spelling."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from gramian.data.sources.files.options import Options

ISO = "ISO8601"

_PADDING = " \t\u00a0\u202f\u2009"
_GROUP_MARKS = {mark: f"[{other} \u00a0\u202f\u2009'\u2019]" for mark, other in (".,", ",.")}

# These patterns are in the syntax that Python and Arrow share.
NUMBERS = {
    mark: re.compile(
        f"^[-+\u2212]?((([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+)([{mark}][0-9]*)?"
        f"|[{mark}][0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|infinity))$"
    )
    for mark, group in _GROUP_MARKS.items()
}
TIME = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
ISO_DATE = rf"^[0-9]{{4}}[-/][0-9]{{1,2}}[-/][0-9]{{1,2}}([ T]{TIME}(Z|[-+][0-9:]{{2,5}})?)?$"


class StrayCell(Exception):
    """Its arguments are the place of a cell that is neither a value nor missing, and the cell."""


class Spelling(NamedTuple):
    kind: str
    """One of the options' `TYPES`, or "copy" for text that is to stay as it is."""

    form: str | None = None
    """The decimal mark or the dates' format. None until a cell shows it."""

    zone: str | None = None

    def lacks_form(self, cells: Any) -> bool:
        if self.form is None and self.kind == "number":
            return holds(cells, b".") or holds(cells, b",")
        return self.form is None and self.kind == "date"

    def values(self, cells: Any, options: Options) -> Any:
        """Of an array of bytes. Text comes back as a dictionary."""
        values = plain_numbers(cells, self.form) if self.kind == "number" else None
        if values is None:
            encoded = cells.dictionary_encode()
            try:
                text = encoded.dictionary.cast(pa.string())
            except pa.ArrowInvalid:
                every = [(cell or b"").decode(errors="replace") for cell in cells.to_pylist()]
                raise next(
                    StrayCell(*pair) for pair in enumerate(every) if "\ufffd" in pair[1]
                ) from None
            if self.kind != "copy":
                text = compute.utf8_trim(text, _PADDING)
                words = "|".join(map(re.escape, options.missing_words(self.kind)))
                text = _where(compute.invert(matches(text, f"^({words})$")), text)
            values = self._converted(text)
            if values.null_count > text.null_count:
                strays = _where(values.is_null(), text).take(encoded.indices).to_pylist()
                raise next(StrayCell(*pair) for pair in enumerate(strays) if pair[1])
            values = values.take(encoded.indices)
        if options.codes and self.kind in ("number", "date"):
            # A code such as -99 is also missing as -99.0 or -99,0.
            codes = [c.replace(".", ",") if self.form == "," else c for c in options.codes]
            missing = self._converted(pa.array(codes)).cast(values.type, safe=False)
            values = _where(compute.invert(compute.is_in(values, missing)), values)
        return values

    def _converted(self, text: Any) -> Any:
        """Null where a cell is not spelled so."""
        if self.kind == "number":
            if (plain := plain_numbers(text, mark := self.form or ".")) is not None:
                return plain
            text = _where(matches(text, NUMBERS[mark].pattern), text)
            text = compute.replace_substring_regex(text, _GROUP_MARKS[mark], "")
            return plain_numbers(compute.replace_substring(text, "\u2212", "-"), mark)
        if self.kind == "logical":
            return _where(matches(text, "(?i)^(true|false)$"), text).cast(pa.bool_())
        if self.kind == "date":
            import pandas as pd

            # pandas would take "now" for a date, and in ISO a bare year.
            text = _where(matches(text, ISO_DATE if self.form == ISO else "[0-9]"), text)
            times = pd.to_datetime(text.to_pandas(), format=self.form, utc=True, errors="coerce")
            unit = "ns" if times.dt.unit == "ns" else "us"
            return pa.array(times).cast(pa.timestamp(unit, self.zone))
        return text.dictionary_encode() if self.kind == "text" else text


def present(cells: Any, options: Options) -> Iterator[str]:
    """The cells of an array of bytes that are not missing, decoded a few at a time."""
    missing = set(options.missing_words("number"))
    for start in range(0, len(cells), 256):
        for cell in filter(None, cells[start : start + 256].to_pylist()):
            if (text := cell.decode(errors="replace").strip(_PADDING)) not in missing:
                yield text


def plain_numbers(cells: Any, mark: str | None) -> Any:
    """None unless they are all numbers with no thousands mark."""
    if mark == "," and holds(cells, b"."):
        return None
    cells = compute.replace_substring(cells, ",", ".") if mark == "," else cells
    try:
        # A cast goes on after a failure, and is slow to word each one.
        cells[:8].cast(pa.float64())
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    # Whole numbers of 16 digits are mostly keys, which float64 could merge.
    stored = np.frombuffer(numbers.buffers()[1], np.float64, len(numbers), 8 * numbers.offset)
    is_short = stored.min(initial=0) > -1e15 and stored.max(initial=0) < 1e15
    if not is_short and matches(cells, "^[-+]?[0-9]{16,}$").true_count:
        for exact in (pa.int64(), pa.decimal256(76, 0)):
            with suppress(pa.ArrowInvalid):
                return cells.cast(exact)
    return numbers


def matches(text: Any, pattern: str) -> Any:
    return compute.match_substring_regex(text, pattern)


def _where(kept: Any, values: Any) -> Any:
    return compute.if_else(kept, values, pa.nulls(len(values), values.type))


def holds(cells: Any, mark: bytes) -> bool:
    """Quickly, and so perhaps of a cell that is null or was sliced off."""
    return mark in bytes(cells.buffers()[2] or b"")
