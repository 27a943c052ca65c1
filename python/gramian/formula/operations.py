"""The row-by-row operations, by their names in R. Logic has three values: 0, 1 and NaN."""

from collections.abc import Callable

import numpy as np

from gramian.arrays import Flags, Floats
from gramian.formula import special

type _Unary = Callable[[Floats], Floats]
type _Binary = Callable[[Floats, Floats], Floats]


def _comparison(compare: Callable[[Floats, Floats], Flags]) -> _Binary:
    return lambda left, right: np.where(
        np.isnan(left) | np.isnan(right), np.nan, compare(left, right)
    )


def _truth(values: Floats) -> Floats:
    return np.abs(np.sign(values))


def _and(left: Floats, right: Floats) -> Floats:
    return np.where((left == 0) | (right == 0), 0.0, _truth(left) * _truth(right))


def _or(left: Floats, right: Floats) -> Floats:
    left, right = _truth(left), _truth(right)
    return np.where((left == 1) | (right == 1), 1.0, left + right)


MATH_FUNCTIONS: dict[str, _Unary] = {
    "abs": np.abs,
    "ceiling": np.ceil,
    "cos": np.cos,
    "exp": np.exp,
    "expm1": np.expm1,
    "floor": np.floor,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "round": np.rint,
    "sign": np.sign,
    "sin": np.sin,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "trunc": np.trunc,
    "acos": np.arccos,
    "asin": np.arcsin,
    "atan": np.arctan,
    "cosh": np.cosh,
    "sinh": np.sinh,
    "tanh": np.tanh,
    "acosh": np.arccosh,
    "asinh": np.arcsinh,
    "atanh": np.arctanh,
    "gamma": special.from_scipy("gamma"),
    "lgamma": special.from_scipy("gammaln"),
    "digamma": special.from_scipy("digamma"),
    "trigamma": special.trigamma,
}

UNARY: dict[str, _Unary] = {
    **MATH_FUNCTIONS,
    "cbrt": np.cbrt,
    "pnorm": special.from_scipy("ndtr"),
    "qnorm": special.from_scipy("ndtri"),
    "plogis": special.from_scipy("expit"),
    "qlogis": special.from_scipy("logit"),
    "as.Date": lambda days: days,
    "+": lambda values: values,
    "-": np.negative,
    "!": lambda values: 1.0 - _truth(values),
}

COMPARISONS: dict[str, _Binary] = {
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
}

BINARY: dict[str, _Binary] = {
    **COMPARISONS,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "&": _and,
    "|": _or,
    "pmin": np.minimum,
    "pmax": np.maximum,
    "atan2": np.arctan2,
    "hypot": np.hypot,
    "round": special.round_to,
    "signif": special.significant,
    "beta": special.from_scipy("beta"),
    "lbeta": special.from_scipy("betaln"),
    "choose": special.choose,
}

LOGICAL_OPERATIONS = frozenset({*COMPARISONS, "&", "|", "!"})
