"""The libraries that only some features need."""

import importlib
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import what an optional feature needs, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f'This needs {error.name}. Install it with: pip install "gramian[{extra}]"'
        raise ModuleNotFoundError(message, name=error.name) from None
