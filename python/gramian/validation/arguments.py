"""Checks of the counts that validation and selection take."""

from numbers import Integral


def whole_number(argument: str, value: object, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{argument} must be a whole number, {least} or more, not {value!r}.")
    return int(value)
