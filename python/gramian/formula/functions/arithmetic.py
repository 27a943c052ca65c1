"""The functions that choose, list and convert values, row by row. They learn nothing."""

import math
from functools import partial

from gramian.data.times import Clock
from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.functions.arguments import Arguments, unnamed_arguments
from gramian.formula.scope import Function, Scope
from gramian.formula.values import Factor, Value, Vector


def _as_is(scope: Scope, call: syntax.Call) -> Value:
    return scope.value(Arguments(scope, call, ["x"])["x"])


def _fold(operation: str, scope: Scope, call: syntax.Call) -> Value:
    operands = scope.operands(unnamed_arguments(scope, call, least=2))
    return ex.Fold((operation,) * (len(operands) - 1), operands)


def _is_missing(scope: Scope, call: syntax.Call) -> Value:
    operand = scope.single(Arguments(scope, call, ["x"])["x"])
    if isinstance(operand, Factor):
        return ex.AmongLevels(operand.expression, (None,))
    return ex.AmongNumbers(operand, (math.nan,))


def _if_else(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["test", "yes", "no"])
    test = scope.numeric(arguments["test"])
    nodes = arguments["yes"], arguments["no"]
    yes, no = map(scope.single, nodes)
    if not (isinstance(yes, Factor) or isinstance(no, Factor)):
        return ex.NumberChoice(test, yes, no)
    choice = ex.LevelChoice(test, *(_text_branch(scope, node) for node in nodes))
    return Factor(choice, tuple(sorted(scope.present_levels(choice, call))))


def _text_branch(scope: Scope, node: syntax.Node) -> ex.Categorical:
    branch = scope.single(node)
    if isinstance(branch, Factor):
        return branch.expression
    if isinstance(branch, ex.Constant) and math.isnan(branch.value):
        return ex.Text(None)
    raise scope.error(node, "The other branch of this ifelse() is text, so this must be text too.")


def _concatenate(scope: Scope, call: syntax.Call) -> Value:
    nodes = unnamed_arguments(scope, call, least=1)
    return Vector(tuple(value for node in nodes for value in scope.constants(node)))


def _as_date(scope: Scope, call: syntax.Call) -> Value:
    """Text is read as a date beside one anyway, and in that date's time zone."""
    node = Arguments(scope, call, ["x"])["x"]
    value = scope.value(node)
    is_constant = isinstance(value, Vector) or (
        isinstance(value, Factor) and isinstance(value.expression, ex.Text)
    )
    if not is_constant or any(Clock("date").read(str(c)) is None for c in scope.constants(node)):
        message = (
            f'{call.function.name}() takes ISO text, such as "2024-01-31". Convert a column to '
            "dates in its table."
        )
        raise scope.error(node, message)
    return value


FUNCTIONS: dict[str, Function] = {
    "I": _as_is,
    "c": _concatenate,
    **dict.fromkeys(("is.na", "np.isnan"), _is_missing),
    **dict.fromkeys(("as.Date", "as.POSIXct"), _as_date),
    **dict.fromkeys(("ifelse", "np.where"), _if_else),
    **dict.fromkeys(("pmin", "np.minimum"), partial(_fold, "pmin")),
    **dict.fromkeys(("pmax", "np.maximum"), partial(_fold, "pmax")),
}
