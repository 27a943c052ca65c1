"""How a CSV column's cells are spelled, and the SQL that reads just that spelling."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from gramian.data.csv_options import CsvOptions
from gramian.data.csv_queries import Query
from gramian.errors import DataError

_MISSING_TEXT = ("NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
# Any of these could be a level, so they are missing only among values that are not text.
_MISSING_VALUE = (
    *("na", "Na", "n.a.", "N.A.", "NAN", "-nan", "NaT", "Null", "None", "none", "nil", "missing"),
    *(".", "..", "-", "--", "\u2013", "\u2014", "?"),
    *("#DIV/0!", "#VALUE!", "#NUM!", "#NULL!", "#REF!", "#NAME?", "#NV"),
)

_SPACES = " \t\u00a0\u202f\u2009"
_GROUP_MARKS = " \u00a0\u202f\u2009'\u2019"
_MINUS = "\u2212"
# float64 holds every whole number of 15 digits. Longer ones are mostly keys, which must not merge.
_LONG_INTEGER_DIGITS = 16

_INTEGER = r"[-+]?[0-9]+"
_LOGICAL = "(?i:true|false)"
_TIME = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_ISO_DATE = rf"[0-9]{{4}}[-/][0-9]{{1,2}}[-/][0-9]{{1,2}}([ T]{_TIME}(Z|[-+][0-9:]{{2,5}})?)?"
_OFFSET = ":.*[-+Z]"
# DuckDB's timestamps end at microseconds.
_NANOSECONDS = r"\.[0-9]{6}([0-9]{1,3})"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_AND_MONTH = rf"\d\d?([-/.])\d\d?\1|\d\d?[-/. ]{_MONTH}[-/. ]|{_MONTH} \d\d?, "
_LOCAL_DATE = rf"(?:{_DAY_AND_MONTH})(\d\d|\d{{4}})( {_TIME}.*)?"
_LOCAL_FORMATS = [
    day.replace("/", mark) + time
    for day in ("%d/%m/%Y", "%m/%d/%Y", "%d/%b/%Y", "%d/%B/%Y", "%b %d, %Y", "%B %d, %Y")
    for mark in "/.- "
    for time in ("", " %H:%M", " %H:%M:%S")
]


class Spelling(NamedTuple):
    kind: str
    """One of the options' `TYPES`, or "integer"."""

    decimal: str = "."
    grouped: bool = False
    """Whether the mark that is not `decimal` may stand between thousands."""

    dateformat: str | None = None
    has_nanoseconds: bool = False
    has_offset: bool = False

    def value(self, query: Query, cell: str) -> str:
        """SQL for the value of a trimmed cell: NULL if it is not spelled so."""
        if self.kind == "text":
            return cell
        if self.dateformat:
            return f"try_strptime({cell}, {query.bind(self.dateformat)})"
        if self.kind == "number":
            pattern = _number_pattern(self.decimal, self.grouped)
            old = _MINUS + self.decimal + _other_mark(self.decimal) + _GROUP_MARKS
            value = f"TRY_CAST(translate({cell}, {query.bind(old)}, '-.') AS DOUBLE)"
        else:
            pattern, sql_type = _PLAIN_KINDS[self.kind]
            value = f"TRY_CAST({cell} AS {sql_type})"
        if self.kind == "date":
            # A cast to TIMESTAMP ignores an offset, and one to TIMESTAMPTZ supplies the local one.
            in_utc = f"make_timestamp(epoch_us(TRY_CAST({cell} AS TIMESTAMPTZ)))"
            value = f"if(regexp_matches({cell}, '{_OFFSET}'), {in_utc}, {value})"
        if self.has_nanoseconds:
            digits = f"rpad(regexp_extract({cell}, {query.bind(_NANOSECONDS)}, 1), 3, '0')::BIGINT"
            value = f"TRY(make_timestamp_ns(epoch_us({value}) * 1000 + {digits}))"
        return f"CASE WHEN regexp_full_match({cell}, {query.bind(pattern)}) THEN {value} END"


_PLAIN_KINDS = {
    "integer": (_INTEGER, "BIGINT"),
    "logical": (_LOGICAL, "BOOLEAN"),
    "date": (_ISO_DATE, "TIMESTAMP"),
}
PLAIN_NUMBER = Spelling("number")
TEXT = Spelling("text")


def missing_words(kind: str, options: CsvOptions) -> list[str]:
    if options.nullstr is not None:
        return ["", *options.nullstr]
    return ["", *_MISSING_TEXT, *(() if kind == "text" else _MISSING_VALUE)]


def trimmed(query: Query, cell: str) -> str:
    return f"trim({cell}, {query.bind(_SPACES)})"


def is_number(cell: str) -> bool:
    return bool(_number_spellings([cell]))


def proven_marks(columns: Iterable[Sequence[str]]) -> set[str]:
    """The decimal marks of those columns that can be read in just one way."""
    missing = set(missing_words("number", CsvOptions()))
    readings = (_number_spellings([c for c in cells if c not in missing]) for cells in columns)
    return {spellings[0].decimal for spellings in readings if len(spellings) == 1}


def spelling_of(
    cells: Sequence[str], name: str, options: CsvOptions, decimal_commas: Callable[[], bool]
) -> Spelling:
    """From a column's distinct cells, none of them missing. A mixture is text.

    `decimal_commas` says whether the file's other columns have them.
    """
    wanted = options.types.get(name)
    if wanted == "text":
        return TEXT
    if wanted == "logical" or (cells and not wanted and _all_match(_LOGICAL, cells)):
        return Spelling("logical")
    if wanted != "number" and (date := _date_spelling(cells, name, options)):
        return date
    if wanted == "date":
        return Spelling("date", dateformat=options.dateformat)
    is_long = max(map(len, cells), default=0) >= _LONG_INTEGER_DIGITS
    if is_long and not wanted and _all_match(_INTEGER, cells):
        return Spelling("integer") if all(abs(int(c)) < 2**63 for c in cells) else TEXT
    return _number_spelling(cells, name, options, decimal_commas) or (
        Spelling("number", options.decimal_mark or ".") if wanted else TEXT
    )


def _other_mark(decimal: str) -> str:
    return "," if decimal == "." else "."


def _number_pattern(decimal: str, grouped: bool) -> str:
    """In the syntax that Python and DuckDB share."""
    marks = _GROUP_MARKS + _other_mark(decimal) * grouped
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{marks}][0-9]{{3}})+)"
    digits = f"({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?"
    return f"[-+{_MINUS}]?({digits}|(?i:inf|infinity))"


def _all_match(pattern: str, cells: Iterable[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, cells))


def _number_spellings(cells: Sequence[str]) -> list[Spelling]:
    """For each decimal mark under which these are all numbers, the strictest spelling."""
    return [
        Spelling("number", mark, grouped=not is_plain)
        for mark in ".,"
        if (is_plain := _all_match(_number_pattern(mark, False), cells))
        or _all_match(_number_pattern(mark, True), cells)
    ]


def _number_spelling(
    cells: Sequence[str], name: str, options: CsvOptions, decimal_commas: Callable[[], bool]
) -> Spelling | None:
    spellings = _number_spellings(cells)
    if mark := options.decimal_mark:
        # Numbers under the other mark are still numbers, which the scan then refuses by row.
        grouped = bool(options.thousands) or Spelling("number", mark, True) in spellings
        return Spelling("number", mark, grouped) if spellings else None
    if len(spellings) < 2:
        return spellings[0] if spellings else None
    point, comma = spellings
    likelier = comma if decimal_commas() else point
    if not likelier.grouped:
        return likelier
    mark = _other_mark(likelier.decimal)
    cell = next(cell for cell in cells if mark in cell)
    raise DataError(
        f"The column {name!r} is ambiguous: {cell!r} may be {cell.replace(mark, '')} or "
        f"{cell.replace(mark, '.')}. Set the CSV option thousands={mark!r} for the first, or "
        f"decimal_separator={mark!r} for the second."
    )


def _date_spelling(cells: Sequence[str], name: str, options: CsvOptions) -> Spelling | None:
    if not cells:
        return None
    if options.dateformat and _are_dates(cells[:1], options.dateformat):
        return Spelling("date", dateformat=options.dateformat)
    if _all_match(_ISO_DATE, cells):
        finer = (re.search(_NANOSECONDS, cell) for cell in cells)
        return Spelling(
            "date",
            has_nanoseconds=any(match and int(match[1]) for match in finer),
            has_offset=all(re.search(_OFFSET, cell) for cell in cells),
        )
    if not _all_match(_LOCAL_DATE, cells):
        return None
    formats = [form for form in _LOCAL_FORMATS if _are_dates(cells, form)]
    # Formats that spell out the month may fit alike, but they agree.
    if not formats or (len(formats) > 1 and "%m" in formats[0]):
        raise DataError(
            f"The column {name!r} is ambiguous: {cells[0]!r} looks like a date, but its day, month "
            "and year are not certain. Set the CSV option dateformat, such as '%d/%m/%Y' or "
            "'%m/%d/%Y', or give the column the type 'text' in the CSV option types."
        )
    return Spelling("date", dateformat=formats[0])


def _are_dates(cells: Iterable[str], form: str) -> bool:
    try:
        for cell in cells:
            datetime.strptime(cell, form)
    except ValueError, re.error:
        return False
    return True
