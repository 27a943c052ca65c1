"""What gramian raises, and what it warns with."""

import importlib
import os
import sys
import warnings
from types import FrameType, ModuleType

_PACKAGE = os.path.dirname(__file__) + os.sep


class DataError(ValueError):
    """The data cannot be used as given. The message names the column or the row."""


class InfiniteValueError(DataError):
    """A row that would be used has an infinite value in the core's input number `input`."""

    def __init__(self, message: str, input: int = 0, row: int = 0) -> None:
        super().__init__(message)
        self.input = input
        self.row = row


class StaleDataError(DataError):
    """The fitted columns were changed before a result that needs them was computed."""


class NoRowsError(DataError):
    """A result needs the fitted rows, which a restored fit does not have."""

    def __str__(self) -> str:
        return "this needs the fitted rows, and a fit that was saved or pickled has none"


class FormulaError(ValueError):
    """The formula cannot be read. The message points at the place."""


class GramianWarning(UserWarning):
    """The result stands, but may not mean what was intended."""


def warn(message: str) -> None:
    """Issue a `GramianWarning` from the caller's own line, however deep in the package we are."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
        level += 1
    warnings.warn(message, GramianWarning, stacklevel=level)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import what an optional feature needs, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f'This needs {error.name}. Install it with: pip install "gramian[{extra}]"'
        raise ModuleNotFoundError(message, name=error.name) from None
