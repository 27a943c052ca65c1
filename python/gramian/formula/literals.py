"""What a constant means beside a column: a date, a float32, or a key of many digits."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from gramian.data.frame import Level
from gramian.data.identity import as_level
from gramian.data.times import DAY, Clock, Nanoseconds
from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.evaluation import labels_of
from gramian.formula.labels import level_label

_DECIMAL = re.compile(r"-?\d+\.\d+")
_EXAMPLES = {
    "date": 'a date as ISO text in quotes, such as "2024-01-31" or "2024-01-31 09:30"',
    "duration": 'a number of days, or text such as "09:30" or "2 days 12:00"',
}


class LiteralError(ValueError):
    """A constant does not suit the column beside it."""


def written_in_full(node: syntax.Node) -> list[Decimal | None] | None:
    """For each of the plain constants that `node` lists, its digits if float64 loses some."""
    match node:
        case syntax.Number():
            return [node.exact]
        case syntax.Parentheses():
            return written_in_full(node.inner)
        case syntax.Prefix(operator="-"):
            found = written_in_full(node.operand)
            return found and [each and each.copy_negate() for each in found]
        case syntax.Call(function=syntax.Name(name="c")):
            parts = [written_in_full(argument.value) or [None] for argument in node.arguments]
            return [each for part in parts for each in part]
    return None


def on_scale_of(operand: ex.Numeric, constants: Sequence[Level], *, is_learnt: bool) -> list[float]:
    """The constants as float64, with times in days."""
    clock = ex.clock_of(operand)

    def number(constant: Level) -> float:
        if isinstance(constant, str):
            assert clock is not None
            return float(time_of(constant, clock) / DAY)
        if clock and clock.kind == "date" and not is_learnt and math.isfinite(constant):
            raise LiteralError(f"A date is not a number. Write {_EXAMPLES['date']}.")
        return float(constant)

    return list(map(number, constants))


def comparable(
    operand: ex.Numeric, constants: Sequence[Level], *, is_learnt: bool
) -> tuple[ex.Numeric, list[float]]:
    """An operand and constants that compare in float64 as these do exactly."""
    numbers = on_scale_of(operand, constants, is_learnt=is_learnt)
    if is_learnt:
        return operand, numbers
    if isinstance(operand, ex.Column) and not set(map(type, constants)) <= {float, bool}:
        clock = ex.clock_of(operand)
        finite = [c for c, number in zip(constants, numbers, strict=True) if math.isfinite(number)]
        if clock:
            exact = {c: Decimal(time_of(c, clock)) for c in finite}
        else:
            exact = {c: Decimal(repr(c) if isinstance(c, float) else c) for c in finite}
        literals = sorted(set(exact.values()))
        places = {literal: 2.0 * i + 1 for i, literal in enumerate(literals)}
        pairs = zip(constants, numbers, strict=True)
        restated = [places[exact[c]] if c in exact else number for c, number in pairs]
        return ex.Position(operand, tuple(literals)), restated
    inexact = [x for x in numbers if math.isfinite(x) and x != 0]
    if inexact and _keeps_digits(operand):
        return ex.Snapped(operand, tuple(inexact)), numbers
    return operand, numbers


def level_named(constant: Level, of: ex.Categorical | None) -> str | None:
    """The label of the level of `of` that a constant spells; None for the missing value."""
    if isinstance(constant, float) and math.isnan(constant):
        return None
    if of is None:
        return level_label(constant)
    if clock := ex.clock_of(of):
        return clock.label(time_of(constant, clock))
    is_number = isinstance(of, ex.Column) and of.kind == "number"
    if is_number and isinstance(constant, str) and _DECIMAL.fullmatch(constant):
        # A decimal column shows 0.1 as 0.10.
        constant = as_level(Decimal(constant))
    return labels_of(of, (constant,))[0]


def time_of(constant: Level, clock: Clock) -> Nanoseconds:
    found: Nanoseconds | None = None
    if isinstance(constant, str):
        found = clock.read(constant)
    elif clock.kind == "duration" and math.isfinite(constant):
        found = round(float(constant) * DAY)
    if found is None:
        shown = repr(constant) if isinstance(constant, str) else level_label(constant)
        raise LiteralError(f"{shown} is not a {clock.kind}. Write {_EXAMPLES[clock.kind]}.")
    return found


def _keeps_digits(operand: ex.Numeric) -> bool:
    """Whether these are a column's own values, but for their signs."""
    if isinstance(operand, ex.Unary) and operand.operation in ("+", "-", "abs"):
        return _keeps_digits(operand.operand)
    return isinstance(operand, ex.Column) and operand.kind == "number"
