"""The functions that work row by row, and learn nothing."""

import math
from functools import partial

from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.functions.arguments import Arguments, unnamed_arguments
from gramian.formula.operations import MATH_FUNCTIONS
from gramian.formula.scope import Factor, Function, Scope, Value, Vector


def _as_is(scope: Scope, call: syntax.Call) -> Value:
    return scope.value(Arguments(scope, call, ["x"])["x"])


def _unary(operation: str, scope: Scope, call: syntax.Call) -> Value:
    return ex.Unary(operation, scope.numeric(Arguments(scope, call, ["x"])["x"]))


def _log(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "base"])
    natural = ex.Unary("log", scope.numeric(arguments["x"]))
    if "base" not in arguments:
        return natural
    base = scope.numeric(arguments["base"])
    if isinstance(base, ex.Constant) and base.value in (2, 10):
        # These are exact at the powers of their base, which floor(log(x, 10)) relies on.
        return ex.Unary(f"log{base.value:.0f}", natural.operand)
    return ex.Fold(("/",), (natural, ex.Unary("log", base)))


def _fold(operation: str, scope: Scope, call: syntax.Call) -> Value:
    operands = tuple(map(scope.numeric, unnamed_arguments(scope, call, least=2)))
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


FUNCTIONS: dict[str, Function] = {
    **{name: partial(_unary, name) for name in MATH_FUNCTIONS},
    **{f"np.{name}": partial(_unary, name) for name in MATH_FUNCTIONS if name != "ceiling"},
    "np.ceil": partial(_unary, "ceiling"),
    "log": _log,
    "I": _as_is,
    "c": _concatenate,
    "is.na": _is_missing,
    "as.numeric": partial(_unary, "+"),
    **dict.fromkeys(("ifelse", "np.where"), _if_else),
    **dict.fromkeys(("pmin", "np.minimum"), partial(_fold, "pmin")),
    **dict.fromkeys(("pmax", "np.maximum"), partial(_fold, "pmax")),
}
