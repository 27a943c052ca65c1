"""A DataFrame that prints with a title and notes. Import this in a function: it loads pandas."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from gramian.layout.document import Document, Rendered

# The arguments of `round` that are recognised. A double has no digits to lose beyond these.
_DECIMALS = range(-15, 18)


class AnnotatedFrame(pd.DataFrame):
    """A DataFrame that prints `attrs["title"]` above itself, and `attrs["notes"]` below.

    So does one that is selected, sorted or rounded from it. One of other values prints neither.
    """

    _metadata: ClassVar[list[str]] = ["_original", "_blanks"]
    _original: pd.DataFrame | None = None
    _blanks: tuple[tuple[Hashable, Hashable], ...] = ()

    @property
    def _constructor(self) -> type[AnnotatedFrame]:
        return AnnotatedFrame

    @property
    def notes(self) -> list[str]:
        """What a reader of these values should know."""
        return list(self.attrs.get("notes", ())) if self._has_original_values() else []

    def __repr__(self) -> str:
        return repr(self._printed())

    def _repr_html_(self) -> str | None:
        if not pd.get_option("display.notebook_repr_html"):
            return None
        return str(self._printed()._repr_html_())

    def _printed(self) -> Any:
        plain: Any = pd.DataFrame(self, copy=True)
        if not self._has_original_values():
            return plain
        for place, name in enumerate(self.columns):
            if rows := [row for row, column in self._blanks if column == name]:
                plain.isetitem(place, _with_blanks(self.iloc[:, place], rows))
        body = Rendered(partial(_with_every_column, plain), plain._repr_html_)
        title, notes = self.attrs.get("title", ""), self.attrs.get("notes", ())
        return Document([[*title.splitlines(), body, *notes]])

    def _has_original_values(self) -> bool:
        # pandas hands `attrs` on to nearly every result, such as `describe()` or `np.exp(frame)`.
        original = self._original
        if original is None:
            return False
        shared = [(column, original[name]) for name, column in self.items() if name in original]
        return bool(shared) and all(_is_taken_from(*pair) for pair in shared)


def annotated(
    frame: pd.DataFrame,
    *,
    title: str = "",
    notes: Iterable[str] = (),
    blanks: Iterable[tuple[Hashable, Hashable]] = (),
) -> AnnotatedFrame:
    """The finished `frame`, to be printed between a title and notes.

    Args:
        frame: Its columns' names are distinct.
        title: May have several lines.
        notes: A line for each.
        blanks: The row label and column of each NaN that is there by design, and prints as nothing.
    """
    result = AnnotatedFrame(frame)
    result.attrs = {"title": title, "notes": list(notes)}
    result._original, result._blanks = pd.DataFrame(frame, copy=True), tuple(blanks)
    return result


def _with_every_column(frame: pd.DataFrame) -> str:
    """In a terminal, pandas would leave out those in the middle, such as the standard errors."""
    with pd.option_context("display.max_columns", None, "display.expand_frame_repr", False):
        return repr(frame)


def _is_taken_from(column: pd.Series[Any], original: pd.Series[Any]) -> bool:
    """Whether every value is one of the original's, in any order, and perhaps rounded."""
    if (column.dtype.kind == "b") != (original.dtype.kind == "b"):
        return False
    if column.isin(original).all():
        return True
    is_numeric = original.dtype.kind in "fiu"
    return is_numeric and any(column.isin(original.round(places)).all() for places in _DECIMALS)


def _with_blanks(column: pd.Series[Any], rows: list[Hashable]) -> list[str]:
    is_blank = column.isna().to_numpy() & column.index.isin(rows)
    shown = column[~is_blank].reset_index(drop=True)
    # Counts that are floats only so as to hold the NaN. Beyond 2^53, every float is whole.
    if shown.dtype.kind == "f" and ((shown.round() == shown) & (shown.abs() < 2**53)).all():
        shown = shown.astype("int64")
    texts = iter(shown.to_string(index=False).split("\n"))
    # pandas sets a column of text closer to its neighbour, unless the cells fill its heading.
    width = len(str(column.name))
    return [("" if blank else next(texts).strip()).rjust(width) for blank in is_blank]
