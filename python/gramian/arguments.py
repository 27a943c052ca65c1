"""Checks of the arguments that are not data. Each gives back the value as Python's own type."""

import math
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

# Every float64 is told from its neighbours by this many digits.
_MOST_DIGITS = 17


def choose[Choice](argument: str, value: object, choices: Mapping[str, Choice]) -> Choice:
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise _refusal(argument, f"one of {', '.join(map(repr, choices))}", value)


def flag(argument: str, value: Any) -> bool:
    """NumPy's logicals, 0 and 1 count too. Python's own test would take "no" for true."""
    if value is True or value is False:
        return value
    is_scalar = isinstance(value, int) or getattr(value, "shape", None) == ()
    if is_scalar and value in (0, 1):
        return bool(value)
    raise _refusal(argument, "True or False", value)


def whole_number(argument: str, value: Any, *, least: int, most: int | None = None) -> int:
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is not None and number >= least and (most is None or number <= most):
        return number
    span = f", {least} or more" if most is None else f" from {least} to {most}"
    raise _refusal(argument, f"a whole number{span}", value)


def names_from(argument: str, value: object) -> list[str]:
    """One name, or any number of them."""
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable):
        raise _refusal(argument, "a name or a list of names", value)
    return list(map(str, value))


def significant_digits(value: object) -> int:
    return whole_number("digits", value, least=1, most=_MOST_DIGITS)


def as_real(value: object) -> float:
    """NaN unless it is a real number, so that it then fails every test of its range."""
    if type(value) is float:
        return value
    with suppress(OverflowError):
        if isinstance(value, Real) and not isinstance(value, bool):
            return float(value)
    return math.nan


def probability(argument: str, value: object, example: float) -> float:
    """Neither 0 nor 1."""
    if 0 < (number := as_real(value)) < 1:
        return number
    raise _refusal(argument, f"between 0 and 1, such as {example}", value)


def confidence_level(value: object) -> float:
    return probability("level", value, 0.95)


def _refusal(argument: str, wanted: str, value: object) -> ValueError:
    return ValueError(f"{argument} must be {wanted}, not {value!r}.")
