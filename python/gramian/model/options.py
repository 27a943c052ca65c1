"""Checks of the arguments that choose how to fit."""

import operator
from typing import Literal, NamedTuple, TypeAlias

from gramian import _core
from gramian.arguments import choose

MethodName: TypeAlias = Literal["auto", "cholesky", "qr", "precise"]
MissingName: TypeAlias = Literal["drop", "raise"]

_METHODS = {
    "auto": _core.Method.auto,
    "cholesky": _core.Method.cholesky,
    "qr": _core.Method.qr,
    "precise": _core.Method.precise,
}
_MISSING = {"drop": _core.Missing.drop, "raise": _core.Missing.fail}
_MOST_THREADS = 4096


class Options(NamedTuple):
    method: _core.Method
    missing: _core.Missing
    threads: int
    """0 leaves it to the environment."""

    @staticmethod
    def of(method: MethodName, missing: MissingName, threads: int | None) -> "Options":
        if threads is not None and not (hasattr(threads, "__index__") and threads >= 1):
            raise ValueError(f"threads must be a positive whole number or None, not {threads!r}.")
        return Options(
            choose("method", method, _METHODS),
            choose("missing", missing, _MISSING),
            0 if threads is None else min(operator.index(threads), _MOST_THREADS),
        )
