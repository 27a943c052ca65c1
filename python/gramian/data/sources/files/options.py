"""What a caller may say of a file, in the argument `csv`."""

from collections.abc import Mapping
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from gramian.text import did_you_mean

TYPES = ("number", "text", "logical", "date")
NAME_THE_ENCODING = "Set the CSV option encoding, such as encoding='cp1252' for Western Windows."

_MISSING_TEXT = ("NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
# Any of these could be a level, so they are missing only among values that are not text.
_MISSING_VALUE = (
    *("na", "Na", "n.a.", "N.A.", "NAN", "-nan", "NaT", "Null", "None", "none", "nil", "missing"),
    *(".", "..", "-", "--", "\u2013", "\u2014", "?"),
    *("#DIV/0!", "#VALUE!", "#NUM!", "#NULL!", "#REF!", "#NAME?", "#NV"),
)

# pandas' and SQL's words.
_SYNONYMS = {
    **dict.fromkeys(("sep", "delimiter"), "delim"),
    "decimal": "decimal_separator",
    "na_values": "nullstr",
    "skiprows": "skip",
    "date_format": "dateformat",
    "sheet_name": "sheet",
}
_SQL_TYPES = {"double": "number", "varchar": "text", "boolean": "logical", "timestamp": "date"}
_CHOICES = {
    "decimal_separator": (".", ","),
    "thousands": (".", ",", " ", "'"),
    "compression": ("auto", "none", "gzip", "zstd", "bz2", "xz", "zip"),
}


class Options(NamedTuple):
    """None leaves a choice to the file's own evidence."""

    delim: str | None = None
    quote: str = '"'
    escape: str | None = None
    new_line: str | None = None
    comment: str = ""
    encoding: str | None = None
    compression: str = "auto"
    sheet: str | int | None = None
    skip: int | None = None
    nrows: int | None = None
    header: bool = True
    names: list[str] | None = None
    null_padding: bool = False
    keep_empty_rows: bool | None = None
    nullstr: list[str] | None = None
    extra_nullstr: list[str] = []  # noqa: RUF012
    decimal_separator: str | None = None
    thousands: str | None = None
    dateformat: str | None = None
    types: dict[str, str] = {}  # noqa: RUF012

    @staticmethod
    def of(given: Mapping[str, Any] | None) -> Options:
        if not isinstance(given, Mapping | None):
            raise TypeError(f"csv must be a dict of options, not {type(given).__name__}.")
        values = {option_name(name): value for name, value in (given or {}).items()}
        options = Options(**{name: _checked(name, value) for name, value in values.items()})
        if options.thousands and options.thousands == options.decimal_separator:
            raise ValueError("The CSV options thousands and decimal_separator must differ.")
        try:
            "a".encode(options.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{options.encoding!r} is not one of Python's encodings.") from None
        return options

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal_separator or {",": ".", ".": ","}.get(self.thousands or "")

    @property
    def codes(self) -> list[str]:
        """The caller's own spellings of a missing value."""
        return [*(self.nullstr or ()), *self.extra_nullstr]

    def missing_words(self, kind: str) -> list[str]:
        usual = _MISSING_TEXT if kind == "text" else _MISSING_TEXT + _MISSING_VALUE
        return ["", *(usual if self.nullstr is None else ()), *self.codes]


def option_name(given: str) -> str:
    name, known = _SYNONYMS.get(given, given), Options._fields
    if name not in known:
        hint = did_you_mean(str(given), known) or f" They are {', '.join(known)}."
        raise ValueError(f"{given!r} is not one of the CSV options.{hint}")
    return name


def option_type(name: str) -> Any:
    hint = Options.__annotations__[name]
    first = get_args(hint)[0] if isinstance(hint, UnionType) else hint
    return get_origin(first) or first


def _checked(name: str, value: Any) -> Any:
    wanted = int if name == "sheet" and not isinstance(value, str) else option_type(name)
    if wanted is list and isinstance(value, str | int | float | list | tuple):
        return list(map(str, value if isinstance(value, list | tuple) else [value]))
    if not isinstance(value, wanted) or (wanted is int and (isinstance(value, bool) or value < 0)):
        kind = "count" if wanted is int else wanted.__name__
        raise ValueError(f"The CSV option {name} must be a {kind}, not {value!r}.")
    if value not in _CHOICES.get(name, [value]):
        raise ValueError(f"The CSV option {name} must be one of {_CHOICES[name]}, not {value!r}.")
    if name in ("quote", "escape") and len(str(value).encode()) > 1:
        raise ValueError(f"The CSV option {name} must be one ASCII character, not {value!r}.")
    if name == "delim":
        return str(value).replace(r"\t", "\t")
    if isinstance(value, dict):
        return {column: _type_name(str(kind).lower()) for column, kind in value.items()}
    return value


def _type_name(given: str) -> str:
    name = _SQL_TYPES.get(given, given)
    if name not in TYPES:
        raise ValueError(f"A CSV column's type is one of {', '.join(TYPES)}, not {given!r}.")
    return name
