"""All that the formula layer knows of a table."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Codes, Floats, Mask
from gramian.errors import DataError

type Kind = Literal["number", "logical", "factor", "date", "duration"]
"""A datetime is a "date", and a time of day is a "duration"."""

type Level = str | bool | float | Decimal
"""A Decimal only where float64 has too few digits. Times are counts of nanoseconds."""

type FloatType = type[np.floating[Any]]

KIND_WORDS = {
    "number": "numeric",
    "logical": "logical",
    "factor": "text or categorical",
    "date": "a date",
    "duration": "a duration",
}


def changed_kind(name: str, fitted: Kind, new: Kind) -> DataError:
    return DataError(
        f"The column {name} was {KIND_WORDS[fitted]} when the model was fitted, and is "
        f"{KIND_WORDS[new]} in this table."
    )


class Exact(NamedTuple):
    """A whole column of integers, decimals or times, before it is rounded to float64."""

    values: NDArray[Any]
    missing: Mask
    tick: int | Decimal = 1
    """Of times: the nanoseconds in one unit of `values`."""


class Categories(NamedTuple):
    """A column as its distinct values, and each row's place among them."""

    codes: Codes
    """An index into `levels`; -1 where the cell is missing."""

    levels: tuple[Level, ...]
    """In declared order, or else sorted. Some may have no rows."""

    ordered: bool = True
    """False for text that is yet to be sorted, which an ID column is refused without."""


class Frame(Protocol):
    """A table, read by column name."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def rows(self) -> int: ...

    @property
    def index_names(self) -> Sequence[str]:
        """The levels of a pandas index, which are no columns."""

    def __contains__(self, name: str) -> bool: ...

    def kind(self, name: str) -> Kind:
        """Text and categoricals are "factor"."""

    def zone(self, name: str) -> str | None:
        """The time zone of a "date" column, if it has one."""

    def storage(self, name: str) -> FloatType:
        """float32 or float16 for a column of those, longdouble for decimals, and else float64."""

    def exact(self, name: str) -> Exact | None:
        """None where `numbers` loses nothing. Cached, as `categories` is."""

    def is_text(self, name: str) -> bool:
        """Whether a "factor" column is plain text, and not a declared categorical."""

    def numbers(self, name: str, start: int, stop: int) -> Floats:
        """Rows `start:stop`, with NaN where missing and 0/1 for a logical. May be read-only."""

    def categories(self, name: str) -> Categories:
        """The whole column, of any kind. Called once per batch, so it should be cached."""

    def stored_categories(self, name: str) -> Categories:
        """As models of saved format 1 tell levels apart: see `expressions.Column.exact`."""

    def row_label(self, row: int) -> str:
        """How a message names the row, such as "row 3"."""
