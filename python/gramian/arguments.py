"""Checks of the arguments that are not data."""

from collections.abc import Mapping
from numbers import Integral
from typing import TypeVar

_Choice = TypeVar("_Choice")


def choose(argument: str, value: object, choices: Mapping[str, _Choice]) -> _Choice:
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{argument} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")


def whole_number(argument: str, value: object, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{argument} must be a whole number, {least} or more, not {value!r}.")
    return int(value)
