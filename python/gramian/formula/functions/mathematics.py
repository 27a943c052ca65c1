"""R's mathematical functions, and NumPy's spellings of them. They work row by row."""

import math
from collections.abc import Callable
from functools import partial

from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.functions.arguments import Arguments
from gramian.formula.operations import MATH_FUNCTIONS
from gramian.formula.scope import Function, Scope
from gramian.formula.values import Value

_Build = Callable[..., ex.Numeric]
_ZERO, _ONE = ex.Constant(0.0), ex.Constant(1.0)


def _of(build: _Build, *parameters: str, **defaults: float) -> Function:
    """A function of numbers. The parameters with defaults come last."""

    def function(scope: Scope, call: syntax.Call) -> Value:
        arguments = Arguments(scope, call, [*parameters, *defaults])
        operands = [scope.numeric(arguments[name]) for name in parameters]
        for name, default in defaults.items():
            is_given = name in arguments
            operands.append(scope.numeric(arguments[name]) if is_given else ex.Constant(default))
        return build(*operands)

    return function


def _apply(operation: str, left: ex.Numeric, right: ex.Numeric) -> ex.Numeric:
    return ex.Fold((operation,), (left, right))


def _unary(operation: str) -> Function:
    return _of(partial(ex.Unary, operation), "x")


def _binary(operation: str, first: str = "x", second: str = "y") -> Function:
    return _of(partial(_apply, operation), first, second)


def _log(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "base"])
    natural = ex.Unary("log", scope.numeric(arguments["x"]))
    if "base" not in arguments:
        return natural
    base = scope.numeric(arguments["base"])
    if isinstance(base, ex.Constant) and base.value in (2, 10):
        # These are exact at the powers of their base, which floor(log(x, 10)) relies on.
        return ex.Unary(f"log{base.value:.0f}", natural.operand)
    return _apply("/", natural, ex.Unary("log", base))


def _round(x: ex.Numeric, digits: ex.Numeric) -> ex.Numeric:
    return ex.Unary("round", x) if digits == _ZERO else _apply("round", x, digits)


def _numpy_round(x: ex.Numeric, decimals: ex.Numeric) -> ex.Numeric:
    """NumPy rounds the scaled value, so that 0.15 gives 0.2 where R gives 0.1."""
    if decimals == _ZERO:
        return ex.Unary("round", x)
    up, down = (
        _apply("^", ex.Constant(10.0), _apply("pmax", power, _ZERO))
        for power in (decimals, ex.Unary("-", decimals))
    )
    return ex.Fold(("/", "*"), (ex.Unary("round", ex.Fold(("*", "/"), (x, up, down))), up, down))


def _truth(x: ex.Numeric) -> ex.Numeric:
    return _apply("!=", x, _ZERO)


def _is_finite(x: ex.Numeric) -> ex.Numeric:
    return ex.Unary("!", ex.AmongNumbers(x, (math.nan, -math.inf, math.inf)))


def _distribution(operation: str, parameters: tuple[str, str, str]) -> Function:
    """The distribution or quantile function of a symmetric family with a location and a scale."""

    def function(scope: Scope, call: syntax.Call) -> Value:
        arguments = Arguments(scope, call, [*parameters, "lower.tail"])
        x = scope.numeric(arguments[parameters[0]])
        location, scale = (
            scope.numeric(arguments[name]) if name in arguments else default
            for name, default in zip(parameters[1:], (_ZERO, _ONE), strict=True)
        )
        sign = "+" if arguments.flag("lower.tail", default=True) else "-"
        if (location, scale, sign) == (_ZERO, _ONE, "+"):
            return ex.Unary(operation, x)
        if operation.startswith("q"):
            return _apply(sign, location, _apply("*", _positive(scale), ex.Unary(operation, x)))
        return ex.Unary(operation, ex.Unary(sign, _standardized(x, location, scale)))

    return function


def _positive(scale: ex.Numeric) -> ex.Numeric:
    """Undefined if it is negative, as a square root is."""
    return _apply("*", scale, ex.Unary("sqrt", ex.Unary("sign", scale)))


def _standardized(x: ex.Numeric, location: ex.Numeric, scale: ex.Numeric) -> ex.Numeric:
    return ex.Fold(("-", "/"), (x, location, _positive(scale)))


def _normal_density(x: ex.Numeric, mean: ex.Numeric, sd: ex.Numeric) -> ex.Numeric:
    two = ex.Constant(2.0)
    exponent = ex.Fold(("^", "/"), (_standardized(x, mean, sd), two, ex.Constant(-2.0)))
    return ex.Fold(("/", "/"), (ex.Unary("exp", exponent), sd, ex.Constant(math.sqrt(math.tau))))


def _logistic_density(x: ex.Numeric, location: ex.Numeric, scale: ex.Numeric) -> ex.Numeric:
    z = _standardized(x, location, scale)
    tails = ex.Unary("plogis", z), ex.Unary("plogis", ex.Unary("-", z))
    return ex.Fold(("*", "/"), (*tails, scale))


_R: dict[str, Function] = {
    **{name: _unary(name) for name in MATH_FUNCTIONS},
    **dict.fromkeys(("log", "logb"), _log),
    "round": _of(_round, "x", digits=0),
    "signif": _of(partial(_apply, "signif"), "x", digits=6),
    "atan2": _binary("atan2", "y", "x"),
    "factorial": _of(lambda x: ex.Unary("gamma", _apply("+", x, _ONE)), "x"),
    "lfactorial": _of(lambda x: ex.Unary("lgamma", _apply("+", x, _ONE)), "x"),
    "beta": _binary("beta", "a", "b"),
    "lbeta": _binary("lbeta", "a", "b"),
    "choose": _binary("choose", "n", "k"),
    "pnorm": _distribution("pnorm", ("q", "mean", "sd")),
    "qnorm": _distribution("qnorm", ("p", "mean", "sd")),
    "dnorm": _of(_normal_density, "x", mean=0, sd=1),
    "plogis": _distribution("plogis", ("q", "location", "scale")),
    "qlogis": _distribution("qlogis", ("p", "location", "scale")),
    "dlogis": _of(_logistic_density, "x", location=0, scale=1),
    **dict.fromkeys(("as.numeric", "as.double"), _unary("+")),
    "as.integer": _unary("trunc"),
    "as.logical": _of(_truth, "x"),
    "xor": _of(lambda x, y: _apply("!=", _truth(x), _truth(y)), "x", "y"),
    "is.finite": _of(_is_finite, "x"),
    "is.infinite": _of(lambda x: ex.AmongNumbers(x, (-math.inf, math.inf)), "x"),
}

_INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh", "atan2")
_SAME_NAMES = (
    *("abs", "sign", "sqrt", "exp", "expm1", "log10", "log1p", "log2", "floor", "trunc"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", *_INVERSES),
)
_NUMPY: dict[str, Function] = {
    **{name: _R[name] for name in _SAME_NAMES},
    **{f"arc{name[1:]}": _R[name] for name in _INVERSES},
    **dict.fromkeys(("absolute", "fabs"), _R["abs"]),
    **dict.fromkeys(("round", "around"), _of(_numpy_round, "a", decimals=0)),
    **dict.fromkeys(("power", "pow"), _binary("^")),
    "log": _unary("log"),
    "ceil": _R["ceiling"],
    "rint": _unary("round"),
    "cbrt": _unary("cbrt"),
    "hypot": _binary("hypot"),
    "mod": _binary("%%"),
    "square": _of(lambda x: _apply("^", x, ex.Constant(2.0)), "x"),
    "exp2": _of(partial(_apply, "^", ex.Constant(2.0)), "x"),
    "clip": _of(lambda *operands: ex.Fold(("pmax", "pmin"), operands), "a", "a_min", "a_max"),
    "isfinite": _R["is.finite"],
    "isinf": _R["is.infinite"],
    "logical_and": _binary("&"),
    "logical_or": _binary("|"),
    "logical_not": _unary("!"),
    "logical_xor": _R["xor"],
}

FUNCTIONS: dict[str, Function] = _R | {f"np.{name}": each for name, each in _NUMPY.items()}
