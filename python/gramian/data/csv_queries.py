"""Queries to DuckDB. Whatever comes from a user or a file is a parameter, and never SQL text."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from gramian.errors import DataError
from gramian.extras import import_extra

_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # The database outlives each file, and must keep neither its bytes nor its faults.
    "enable_external_file_cache": False,
    "disable_database_invalidation": True,
}
_LONGEST_LINE_SHOWN = 80


class Query:
    """The values that a query's text refers to."""

    def __init__(self) -> None:
        self.values: list[Any] = []

    def bind(self, value: Any) -> str:
        self.values.append(value)
        return f"${len(self.values)}"

    def call(self, function: str, path: str, arguments: Mapping[str, Any]) -> str:
        # DuckDB takes every path for a glob.
        literal = self.bind(re.sub(r"[*?[]", r"[\g<0>]", path))
        named = ", ".join(f'"{name}" = {self.bind(value)}' for name, value in arguments.items())
        return f"{function}({literal}, {named})"


class UnreadableError(DataError):
    """DuckDB refused the file, as it was asked to read it."""


class PaddingError(UnreadableError):
    """Short rows cannot be padded in a file whose cells span lines."""


@cache
def _database(process: int) -> Any:
    """Starting one takes longer than reading a small file."""
    return import_extra("duckdb", "files").connect(config=dict(_SETTINGS))


# A child would inherit the database without its threads, and could hang in closing it.
os.register_at_fork(before=_database.cache_clear)


@contextmanager
def connected(path: str) -> Iterator[Any]:
    """A connection of its own, whose complaints become one line about `path`."""
    duckdb = import_extra("duckdb", "files")
    database = _database(os.getpid())
    with database.cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        try:
            yield connection
        # Once rows are streaming, Arrow passes DuckDB's errors on as OSError.
        except (duckdb.Error, OSError, RuntimeError, UnicodeError) as error:
            if "interrupted" in str(error).partition("\n")[0].lower():
                raise KeyboardInterrupt from None
            kind = PaddingError if "support null_padding" in str(error) else UnreadableError
            raise kind(f"{path} cannot be read as CSV. {_reason(str(error))}") from None


def _reason(message: str) -> str:
    """DuckDB's own advice is to ignore errors, which would drop rows."""
    line = re.search(r"Error on Line: (\d+)", message)
    text = re.search(r"Original Line: \s*(.*)", message)
    where = f"Line {line[1]}" if line else "A line"
    if re.search("Invalid unicode|codec can't decode|not utf-8 encoded", message):
        return (
            f"{where} is not UTF-8. Save the file as UTF-8, or set the CSV option encoding to "
            "'latin-1' or 'utf-16'."
        )
    where += f" ({text[1].strip()[:_LONGEST_LINE_SHOWN]!r})" if text else ""
    if cells := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        comparison = "more" if int(cells[2]) > int(cells[1]) else "fewer"
        return (
            f"{where} has {comparison} cells than the header's {cells[1]}. Mend it, with quotes "
            "around a cell that holds the delimiter, or set the CSV options delim and skip."
        )
    if "unterminated quote" in message or "Maximum line size" in message:
        return (
            f"{where} has a stray quote, or no end. Mend it, or set the CSV option quote or escape."
        )
    if re.search("not possible to automatically detect|invalid state", message):
        return (
            "It may not be text, or may have a stray quote or mixed line endings. If it is CSV, "
            "set the CSV options delim, quote, new_line or encoding."
        )
    return message.partition("\n")[0]
