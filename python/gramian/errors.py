"""What gramian raises, and what it warns with."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_PACKAGE = os.path.dirname(__file__) + os.sep
_COLLECTED: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)


class DataError(ValueError):
    """The data cannot be used as given. A `ValueError` that names the column or the row."""

    text_column: str | None = None
    """The column that it finds to be text, where numbers were expected."""


class InfiniteValueError(DataError):
    """A row that would be used has an infinite value in the core's input number `input`."""

    def __init__(self, message: str, input: int = 0, row: int = 0) -> None:
        super().__init__(message)
        self.input = input
        self.row = row


class AccuracyError(DataError):
    """The "cholesky" method cannot promise ten digits on this data."""


class StaleDataError(DataError):
    """The fitted columns were changed before a result that needs them was computed."""


class ReorderedError(StaleDataError):
    """A source gave the same rows again, but in another order."""


class NoRowsError(DataError):
    """A result needs the fitted rows, which the fit does not have. The argument says why."""

    def __str__(self) -> str:
        reason = self.args[0] if self.args else "a fit that was saved or pickled has none"
        return f"this needs the fitted rows, and {reason}"


class FormulaError(ValueError):
    """A formula or a hypothesis cannot be read. A `ValueError` that points at the place."""

    place: tuple[int, int] | None = None
    """The characters of the formula that it points at."""

    text_column: str | None = None
    """As for a `DataError`."""


def about_text[Error: (DataError, FormulaError)](column: str | None, error: Error) -> Error:
    error.text_column = column
    return error


class GramianWarning(UserWarning):
    """The result stands, but may not mean what was intended: a column is aliased, for example."""


def warn(message: str) -> None:
    """Issue a `GramianWarning` from the caller's own line, however deep in the package we are."""
    if (collected := _COLLECTED.get()) is not None:
        collected.append(message)
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
        level += 1
    warnings.warn(message, GramianWarning, stacklevel=level)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Hold back this thread's `warn`s, which `warnings.catch_warnings` cannot safely do."""
    collected: list[str] = []
    token = _COLLECTED.set(collected)
    try:
        yield collected
    finally:
        _COLLECTED.reset(token)
