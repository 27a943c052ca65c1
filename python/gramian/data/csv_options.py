"""What a caller may say of a CSV file. The names are DuckDB's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gramian.text import did_you_mean

TYPES = ("number", "text", "logical", "date")

_SYNONYMS = {
    "sep": "delim",
    "delimiter": "delim",
    "decimal": "decimal_separator",
    "na_values": "nullstr",
    "skiprows": "skip",
    "date_format": "dateformat",
}
_SQL_TYPES = {"double": "number", "varchar": "text", "boolean": "logical", "timestamp": "date"}

OPTION_TYPES: dict[str, type] = {
    "delim": str,
    "quote": str,
    "escape": str,
    "new_line": str,
    "comment": str,
    "encoding": str,
    "compression": str,
    "skip": int,
    "header": bool,
    "names": list,
    "null_padding": bool,
    "keep_empty_rows": bool,
    "nullstr": list,
    "decimal_separator": str,
    "thousands": str,
    "dateformat": str,
    "types": dict,
}


@dataclass(frozen=True)
class CsvOptions:
    """None leaves a choice to the file's own evidence."""

    delim: str | None = None
    # Left to itself, DuckDB takes an apostrophe for a quote, and "#N/A" for a comment.
    quote: str = '"'
    escape: str | None = None
    new_line: str | None = None
    comment: str = ""
    encoding: str = "utf-8"
    compression: str = "auto"
    skip: int | None = None
    header: bool = True
    names: list[str] | None = None
    null_padding: bool = False
    keep_empty_rows: bool = False
    nullstr: list[str] | None = None
    decimal_separator: str | None = None
    thousands: str | None = None
    dateformat: str | None = None
    types: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(given: Mapping[str, Any] | None) -> CsvOptions:
        if not isinstance(given, Mapping | None):
            raise TypeError(f"csv must be a dict of options, not {type(given).__name__}.")
        values = {option_name(name): value for name, value in (given or {}).items()}
        options = CsvOptions(**{name: _checked(name, value) for name, value in values.items()})
        if options.decimal_separator not in (None, ".", ","):
            raise ValueError("The CSV option decimal_separator must be '.' or ','.")
        if options.thousands not in (None, ".", ",", " ", "'"):
            raise ValueError("The CSV option thousands must be '.', ',', a space or an apostrophe.")
        if options.thousands and options.thousands == options.decimal_separator:
            raise ValueError("The CSV options thousands and decimal_separator must differ.")
        return options

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal_separator or {",": ".", ".": ","}.get(self.thousands or "")


def option_name(given: str) -> str:
    name = _SYNONYMS.get(given, given)
    if name not in OPTION_TYPES:
        hint = did_you_mean(str(given), OPTION_TYPES) or f" They are {', '.join(OPTION_TYPES)}."
        raise ValueError(f"{given!r} is not one of the CSV options.{hint}")
    return name


def _checked(name: str, value: Any) -> Any:
    wanted = OPTION_TYPES[name]
    if wanted is list and isinstance(value, str | list | tuple):
        return [value] if isinstance(value, str) else list(map(str, value))
    is_no_count = wanted is int and not (type(value) is int and value >= 0)
    if is_no_count or not isinstance(value, wanted):
        kind = "count" if wanted is int else wanted.__name__
        raise ValueError(f"The CSV option {name} must be a {kind}, not {value!r}.")
    if isinstance(value, dict):
        return {column: _type_name(str(kind).lower()) for column, kind in value.items()}
    return value


def _type_name(given: str) -> str:
    name = _SQL_TYPES.get(given, given)
    if name not in TYPES:
        raise ValueError(f"A CSV column's type is one of {', '.join(TYPES)}, not {given!r}.")
    return name
