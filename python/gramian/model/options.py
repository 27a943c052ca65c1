"""Checks of the arguments that choose how to fit."""

import operator
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from gramian import _core

MethodName: TypeAlias = Literal["auto", "cholesky", "qr", "precise"]
MissingName: TypeAlias = Literal["drop", "raise"]

_Choice = TypeVar("_Choice")

_METHODS = {
    "auto": _core.Method.auto,
    "cholesky": _core.Method.cholesky,
    "qr": _core.Method.qr,
    "precise": _core.Method.precise,
}
_MISSING = {"drop": _core.Missing.drop, "raise": _core.Missing.fail}
_MOST_THREADS = 4096


def choose(argument: str, value: object, choices: Mapping[str, _Choice]) -> _Choice:
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{argument} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")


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
