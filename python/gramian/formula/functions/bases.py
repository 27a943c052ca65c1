"""The functions that make several columns from one: `poly`, `bs` and `ns`."""

import math
from collections.abc import Callable
from functools import cache, partial

from gramian.errors import warn
from gramian.formula import syntax
from gramian.formula.calendar import day_label
from gramian.formula.expressions import Numeric, clock_of
from gramian.formula.functions.arguments import Arguments
from gramian.formula.labels import expression_label, level_label
from gramian.formula.polynomials import RawPolynomial
from gramian.formula.samples import Sample
from gramian.formula.scope import Function, Scope
from gramian.formula.splines import CUBIC, b_spline, knot_shares, natural_spline, off_boundary
from gramian.formula.values import MAX_COUNT, Expanded, Value

# The work per row grows as the degree's square, and more knots do better than a higher degree.
_MAX_SPLINE_DEGREE = 20


def _poly(scope: Scope, call: syntax.Call) -> Value:
    keywords = [argument.keyword for argument in call.arguments]
    if keywords.count(None) > 1 and "degree" in keywords:
        message = "poly() takes one variable. For two, write poly(x, 2) * poly(z, 2)."
        raise scope.error(call, message)
    arguments = Arguments(scope, call, ["x", "degree"], ["raw"])
    operand = scope.numeric(arguments["x"])
    degree = arguments.count("degree", default=1)
    if arguments.flag("raw", default=False):
        return Expanded(operand, RawPolynomial(degree))
    basis = scope.sample(operand, call).orthogonal(degree)
    if basis is None:
        message = f"{expression_label(call)} needs more than {degree} distinct values."
        raise scope.data_error(call, message)
    return Expanded(operand, basis)


def _bs(scope: Scope, call: syntax.Call) -> Value:
    parameters = ["x", "df", "knots", "degree", "intercept", "Boundary.knots"]
    arguments = Arguments(scope, call, parameters)
    operand = scope.numeric(arguments["x"])
    degree = arguments.count("degree", default=CUBIC)
    if degree > _MAX_SPLINE_DEGREE:
        raise scope.error(arguments["degree"], f"degree must be at most {_MAX_SPLINE_DEGREE}.")
    intercept = arguments.flag("intercept", default=False)
    inner, boundary = _knots(scope, call, arguments, operand, fewest_columns=degree + intercept)
    return Expanded(operand, b_spline(inner, boundary, degree, intercept))


def _ns(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "df", "knots", "intercept", "Boundary.knots"])
    operand = scope.numeric(arguments["x"])
    intercept = arguments.flag("intercept", default=False)
    inner, boundary = _knots(scope, call, arguments, operand, fewest_columns=1 + intercept)
    return Expanded(operand, natural_spline(inner, boundary, intercept))


def _knots(
    scope: Scope, call: syntax.Call, arguments: Arguments, operand: Numeric, fewest_columns: int
) -> tuple[list[float], tuple[float, float]]:
    """The inner and the boundary knots. Each inner knot adds a column to `fewest_columns`."""
    # A spline whose knots are all given learns nothing.
    sample = cache(partial(scope.sample, operand, call))
    low, high = boundary = _boundary(scope, call, arguments, operand, sample)
    if "knots" in arguments:
        inner = scope.numbers_like(operand, arguments["knots"])
        if len(inner) > MAX_COUNT:
            raise scope.error(arguments["knots"], f"A spline has at most {MAX_COUNT:,} knots.")
        if not all(low <= knot <= high for knot in inner):
            ends = " and ".join(_shown(end, operand) for end in boundary)
            message = f"The knots must lie between the boundary knots, {ends}."
            raise scope.data_error(arguments["knots"], message)
        return inner, boundary
    count = arguments.count("df", default=fewest_columns) - fewest_columns
    if count < 0:
        warn(f"{expression_label(call)}: df is too small, and was raised to {fewest_columns}.")
    if count <= 0:
        return [], boundary
    inner = sample().quantiles(knot_shares(count), boundary)
    if not inner:
        raise scope.data_error(call, "No value lies between the boundary knots.")
    moved = off_boundary(inner, boundary)
    # bs() is still defined then, and its empty columns are reported as aliased.
    if call.function.name == "ns" and (low in moved or high in moved):
        message = (
            f"{expression_label(call)}: so many values are {_shown(moved[0], operand)} that every "
            "knot falls on that boundary knot. Give the knots, or a larger df."
        )
        raise scope.data_error(call, message)
    return moved, boundary


def _shown(knot: float, operand: Numeric) -> str:
    clock = clock_of(operand)
    return day_label(knot, clock) if clock else level_label(knot)


def _boundary(
    scope: Scope,
    call: syntax.Call,
    arguments: Arguments,
    operand: Numeric,
    sample: Callable[[], Sample],
) -> tuple[float, float]:
    if "Boundary.knots" in arguments:
        node = arguments["Boundary.knots"]
        ends = sorted(scope.numbers_like(operand, node))
        if len(ends) != 2 or not 0 < ends[1] - ends[0] < math.inf:
            raise scope.error(node, "Boundary.knots must be two different, finite numbers.")
        return ends[0], ends[1]
    low, high = sample().extremes()
    if low == high:
        raise scope.data_error(call, f"{expression_label(call)} needs values that differ.")
    return low, high


FUNCTIONS: dict[str, Function] = {"poly": _poly, "bs": _bs, "ns": _ns}
