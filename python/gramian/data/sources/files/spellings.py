"""What a column's cells show of its kind and its spelling. What they leave in doubt is an error."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from gramian.data.sources.files.cells import (
    ISO,
    ISO_DATE,
    NUMBERS,
    TIME,
    Spelling,
    plain_numbers,
    present,
)
from gramian.data.sources.files.options import NAME_THE_ENCODING, Options
from gramian.errors import DataError

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_AND_MONTH = rf"\d\d?([-/.])\d\d?\1|\d\d?[-/. ]{_MONTH}[-/. ]|{_MONTH} \d\d?, "
_IS_LIKE_A_DATE = re.compile(rf"(?:{_DAY_AND_MONTH})(\d\d|\d{{4}})( {TIME}.*)?$|{ISO_DATE}").match
_LOCAL_FORMATS = dict.fromkeys(
    day.replace("/", mark) + time
    for day in ("%d/%m/%Y", "%m/%d/%Y", "%d/%b/%Y", "%d/%B/%Y", "%b %d, %Y", "%B %d, %Y")
    for mark in "/.- "
    for time in ("", " %H:%M", " %H:%M:%S")
)
_EXPECTED = {"number": "a number", "logical": "TRUE or FALSE", "date": "a date like the others"}


def marks_of(*cells: str) -> list[str]:
    """The decimal marks under which these are all numbers."""
    return [mark for mark, number in NUMBERS.items() if all(map(number.match, cells))]


def kind_of(cells: Any, options: Options) -> str:
    """A mixture is text, unless it is mostly dates: those would make a level of every day."""
    if not options.dateformat and plain_numbers(cells, ".") is not None:
        return "number"
    counts = Counter(present(cells, options))

    def is_most(test: Callable[[str], object]) -> bool:
        return 2 * sum(counts[cell] for cell in filter(test, counts)) > counts.total()

    if options.dateformat and is_most(lambda cell: _are_dates([cell], options.dateformat or "")):
        return "date"
    if marks_of(*counts):
        return "number"
    if all(cell.lower() in ("true", "false") for cell in counts):
        return "logical"
    return "date" if is_most(_IS_LIKE_A_DATE) else "text"


def decimal_mark(
    cells: Iterable[str], name: str, delimiter: str, files: Iterable[dict[str, str]], where: str
) -> str | None:
    """None if no number has one. `files` give the marks that their columns leave no doubt of."""
    numbers = []
    for cell in cells:
        if len(marks := marks_of(cell)) == 1:
            return marks[0]
        numbers += [cell] * bool(marks)
    if not (marked := [cell for cell in numbers if re.search("[.,]", cell)]):
        return None
    shown = {pair for marks_by_column in files for pair in marks_by_column.items()}
    if len(own := [mark for column, mark in shown if column == name]) == 1:
        return own[0]
    cell = max(marked, key=lambda cell: "," in cell)
    mark = "," if "," in cell else "."
    # Semicolons go with decimal commas, and nothing prints decimals as both 1.530 and 980.
    is_suspect = delimiter == ";" or (3 in map(len, numbers) and "0" in [c[-1] for c in marked])
    likely = {mark for _, mark in shown} or ({","} if is_suspect and mark == "." else {"."})
    if likely == {mark} != {delimiter}:
        return mark
    raise DataError(
        f"{where} is ambiguous: {cell!r} may be {cell.replace(mark, '')} or "
        f"{cell.replace(mark, '.')}. Set the CSV option thousands={mark!r} for the first, or "
        f"decimal_separator={mark!r} for the second."
    )


def date_format(cells: Sequence[str], given: str | None, earlier: set[str], where: str) -> str:
    """`earlier` are the column's formats in other files."""
    if given and any(_are_dates([cell], given) for cell in cells):
        return given
    dates = list(filter(_IS_LIKE_A_DATE, cells))
    if not dates or re.match(ISO_DATE, dates[0]):
        return ISO
    formats = [form for form in _LOCAL_FORMATS if _are_dates(dates, form)]
    formats = [form for form in formats if form in earlier] or formats
    # Formats that spell out the month may fit alike, but they agree.
    if not formats or (len(formats) > 1 and "%m" in formats[0]):
        raise DataError(
            f"{where} is ambiguous: {dates[0]!r} looks like a date, but its day, month and year "
            "are not certain. Set the CSV option dateformat, such as '%d/%m/%Y' or '%m/%d/%y'."
        )
    return formats[0]


def _are_dates(cells: Iterable[str], form: str) -> bool:
    try:
        return all(datetime.strptime(cell, form) for cell in cells)
    except ValueError, re.error:
        return False


def stray_cell(cell: str, name: str, spelling: Spelling, options: Options) -> str:
    """What is wrong with it, and the options that settle it."""
    found = f"has {cell!r:.80} in the column {name!r}, which is not"
    if "\ufffd" in cell:
        return f"{found} {options.encoding or 'UTF-8'}. {NAME_THE_ENCODING}"
    if spelling.kind == "number" and (marks := marks_of(cell)):
        return (
            f"{found} spelled like the others. If the decimal mark is {marks[0]!r}, set the CSV "
            f"option decimal_separator={marks[0]!r}. If not, mend the cell."
        )
    return (
        f"{found} {_EXPECTED[spelling.kind]}. If it means missing, set the CSV option "
        f"extra_nullstr={[*options.extra_nullstr, cell]!r:.200}. If the column holds categories, "
        f"set types={{{name!r}: 'text'}}, and take its factor()."
    )
