"""All that the formula layer knows of a table."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias

from gramian.arrays import Codes, Floats

Kind: TypeAlias = Literal["number", "logical", "factor"]
Level: TypeAlias = str | bool | float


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

    def __contains__(self, name: str) -> bool: ...

    def kind(self, name: str) -> Kind:
        """Text and categoricals are "factor"; dates are "number"."""

    def is_text(self, name: str) -> bool:
        """Whether a "factor" column is plain text, and not a declared categorical."""

    def numbers(self, name: str, start: int, stop: int) -> Floats:
        """Rows `start:stop`, with NaN where missing and 0/1 for a logical. May be read-only."""

    def categories(self, name: str) -> Categories:
        """The whole column, of any kind. Called once per batch, so it should be cached."""

    def row_label(self, row: int) -> str:
        """How a message names the row, such as "row 3"."""
