"""Exact derivatives of expressions, by the chain rule. At a jump they are those beside it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gramian.arrays import Floats
from gramian.formula import expressions as ex
from gramian.formula.evaluation import Batch
from gramian.formula.operations import BINARY, LOGICAL_OPERATIONS, UNARY
from gramian.formula.special import from_scipy, tetragamma

type Slope = Floats | float
type _Partial = Callable[[Any, Any], Any]

STEPS = LOGICAL_OPERATIONS | {"ceiling", "floor", "round", "sign", "trunc", "signif", "%/%"}
"""The operations whose derivative is 0."""

_digamma = UNARY["digamma"]


def _normal_density(x: Any) -> Any:
    return np.exp(-x * x / 2) / math.sqrt(math.tau)


def _beta_in_first(a: Any, b: Any) -> Any:
    return _digamma(a) - _digamma(a + b)


def _choose_in_first(n: Any, k: Any) -> Any:
    """`choose` is a polynomial in n. At one of its roots, only the other factors are left."""
    k = np.rint(k)
    at_root = (-1.0) ** (k - 1 - n) * from_scipy("beta")(n + 1, k - n)
    # The sum of 1 / (n - j) over j < k, with digamma's arguments kept off its poles.
    harmonic = np.where(
        n < 0, _digamma(-n) - _digamma(k - n), _digamma(n + 1) - _digamma(n + 1 - k)
    )
    is_root = (n % 1 == 0) & (n >= 0) & (n < k)
    return np.where(k <= 0, 0.0, np.where(is_root, at_root, BINARY["choose"](n, k) * harmonic))


UNARY_SLOPES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("+", "as.Date"), lambda x: 1.0),
    "-": lambda x: -1.0,
    "abs": np.sign,
    **dict.fromkeys(("exp", "expm1"), np.exp),
    "log": lambda x: 1 / x,
    "log10": lambda x: 1 / (x * math.log(10)),
    "log2": lambda x: 1 / (x * math.log(2)),
    "log1p": lambda x: 1 / (1 + x),
    "sqrt": lambda x: 0.5 / np.sqrt(x),
    "cbrt": lambda x: 1 / (3 * np.cbrt(x) ** 2),
    "sin": np.cos,
    "cos": lambda x: -np.sin(x),
    "tan": lambda x: 1 / np.cos(x) ** 2,
    "asin": lambda x: 1 / np.sqrt((1 - x) * (1 + x)),
    "acos": lambda x: -1 / np.sqrt((1 - x) * (1 + x)),
    "atan": lambda x: 1 / (1 + x * x),
    "sinh": np.cosh,
    "cosh": np.sinh,
    "tanh": lambda x: 1 / np.cosh(x) ** 2,
    "asinh": lambda x: 1 / np.hypot(x, 1),
    "acosh": lambda x: 1 / np.sqrt((x - 1) * (x + 1)),
    "atanh": lambda x: 1 / ((1 - x) * (1 + x)),
    "gamma": lambda x: UNARY["gamma"](x) * _digamma(x),
    "lgamma": _digamma,
    "digamma": UNARY["trigamma"],
    "trigamma": tetragamma,
    "pnorm": _normal_density,
    "qnorm": lambda p: 1 / _normal_density(UNARY["qnorm"](p)),
    "plogis": lambda x: UNARY["plogis"](x) * UNARY["plogis"](-x),
    "qlogis": lambda p: 1 / (p * (1 - p)),
}

BINARY_SLOPES: dict[str, tuple[_Partial, _Partial]] = {
    "+": (lambda a, b: 1.0, lambda a, b: 1.0),
    "-": (lambda a, b: 1.0, lambda a, b: -1.0),
    "*": (lambda a, b: b, lambda a, b: a),
    "/": (lambda a, b: 1 / b, lambda a, b: -a / b / b),
    "^": (
        lambda a, b: chained(a ** (b - 1), b),
        lambda a, b: chained(np.log(a), a**b),
    ),
    "%%": (lambda a, b: 1.0, lambda a, b: -np.floor_divide(a, b)),
    # At a kink, as for abs, the mean of the slopes on either side.
    "pmin": (lambda a, b: np.heaviside(b - a, 0.5), lambda a, b: np.heaviside(a - b, 0.5)),
    "pmax": (lambda a, b: np.heaviside(a - b, 0.5), lambda a, b: np.heaviside(b - a, 0.5)),
    "atan2": (lambda y, x: x / (x * x + y * y), lambda y, x: -y / (x * x + y * y)),
    "hypot": (lambda a, b: a / np.hypot(a, b), lambda a, b: b / np.hypot(a, b)),
    "lbeta": (_beta_in_first, lambda a, b: _beta_in_first(b, a)),
    "beta": (
        lambda a, b: BINARY["beta"](a, b) * _beta_in_first(a, b),
        lambda a, b: BINARY["beta"](a, b) * _beta_in_first(b, a),
    ),
    "choose": (_choose_in_first, lambda n, k: 0.0),
}


def chained(outer: Slope, inner: Slope) -> Slope:
    """Their product, which is 0 where `inner` is, even if `outer` is infinite there."""
    if not isinstance(inner, np.ndarray):
        return outer if inner == 1 else outer * inner if inner else 0.0
    product = outer * inner
    return np.where(inner == 0, 0.0, product) if np.isnan(product).any() else product


def derivative(batch: Batch, expression: ex.Numeric, column: str) -> Slope:
    """With respect to a column, per day if that holds times. It may be one number for all rows."""
    if column not in ex.columns_of(expression):
        return 0.0
    match expression:
        case ex.Column():
            return 1.0
        case ex.Snapped():
            return derivative(batch, expression.operand, column)
        case ex.Elapsed():
            return float(expression.left.name == column) - float(expression.right.name == column)
        case ex.Unary(operation=operation, operand=operand) if operation not in STEPS:
            outer = UNARY_SLOPES[operation](_values(batch, operand))
            return chained(outer, derivative(batch, operand, column))
        case ex.Fold():
            return _of_fold(batch, expression, column)
        case ex.NumberChoice():
            yes, no = (derivative(batch, each, column) for each in (expression.yes, expression.no))
            return np.where(_values(batch, expression.test) != 0, yes, no)
    return 0.0


def _of_fold(batch: Batch, fold: ex.Fold, column: str) -> Slope:
    left, slope = _values(batch, fold.operands[0]), derivative(batch, fold.operands[0], column)
    for place, (name, operand) in enumerate(
        zip(fold.operations, fold.operands[1:], strict=True), 1
    ):
        right = _values(batch, operand)
        if name in STEPS:
            slope = 0.0
        else:
            in_left, in_right = BINARY_SLOPES[name]
            slope = chained(in_left(left, right), slope)
            if column in ex.columns_of(operand):
                slope = slope + chained(in_right(left, right), derivative(batch, operand, column))
        if place < len(fold.operations):
            left = BINARY[name](left, right)
    return slope


def _values(batch: Batch, expression: ex.Numeric) -> Any:
    if isinstance(expression, ex.Constant):
        return np.float64(expression.value)
    return batch.raw_numbers(expression)
