"""The functions that sum up a column. Each result is frozen as a constant."""

import math
from collections.abc import Callable
from functools import partial
from typing import SupportsFloat

import numpy as np

from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.frame import Floats
from gramian.formula.functions.arguments import Arguments
from gramian.formula.labels import expression_label
from gramian.formula.scope import Function, Scope, Value, Vector

_QUARTILES = [0.0, 0.25, 0.5, 0.75, 1.0]


def _spread_about(center: float, values: Floats) -> float:
    """The root mean square about `center`, on n - 1 degrees of freedom."""
    if values.size < 2:
        return math.nan
    return math.sqrt(np.sum(np.square(values - center)) / (values.size - 1))


def _mean(values: Floats) -> float:
    """With a second pass, which gives a constant column its exact value and so no spread."""
    rough = np.mean(values)
    return float(rough + np.mean(values - rough))


def _standard_deviation(values: Floats) -> float:
    return _spread_about(_mean(values), values)


def _statistic(
    compute: Callable[[Floats], SupportsFloat], scope: Scope, call: syntax.Call
) -> Value:
    arguments = Arguments(scope, call, ["x"], ["na.rm"])
    result = float(compute(_sample(scope, call, arguments)))
    if not math.isfinite(result):
        raise scope.data_error(call, f"{expression_label(call)} is undefined for these values.")
    return ex.Constant(result)


def _quantile(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "probs"], ["na.rm"])
    shares = scope.numbers(arguments["probs"]) if "probs" in arguments else _QUARTILES
    if not all(0 <= share <= 1 for share in shares):
        raise scope.error(arguments["probs"], "probs must lie between 0 and 1.")
    return Vector(tuple(np.quantile(_sample(scope, call, arguments), shares).tolist()))


def _sample(scope: Scope, call: syntax.Call, arguments: Arguments) -> Floats:
    if not arguments.flag("na.rm", default=True):
        raise scope.error(arguments["na.rm"], "Missing values are always left out.")
    return scope.sample(scope.numeric(arguments["x"]), call)


def _scale(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "center", "scale"])
    operand = scope.numeric(arguments["x"])
    values = scope.sample(operand, call)

    def setting(parameter: str, learn: Callable[[], float], when_off: float) -> float:
        """Each of the two is TRUE to learn it, FALSE to do without, or a number."""
        if parameter not in arguments:
            return learn()
        number = arguments.number(parameter)
        if isinstance(scope.constants(arguments[parameter])[0], bool):
            return learn() if number else when_off
        return number

    center = setting("center", lambda: _mean(values), when_off=0.0)
    spread = setting("scale", lambda: _spread_about(center, values), when_off=1.0)
    if spread == 0 or not math.isfinite(spread):
        message = f"{expression_label(call)} cannot be scaled: its spread is zero or undefined."
        raise scope.data_error(call, message)
    return ex.Fold(("-", "/"), (operand, ex.Constant(center), ex.Constant(spread)))


FUNCTIONS: dict[str, Function] = {
    **dict.fromkeys(("mean", "np.mean"), partial(_statistic, _mean)),
    **dict.fromkeys(("median", "np.median"), partial(_statistic, np.median)),
    **dict.fromkeys(("min", "np.min"), partial(_statistic, np.min)),
    **dict.fromkeys(("max", "np.max"), partial(_statistic, np.max)),
    "sd": partial(_statistic, _standard_deviation),
    "quantile": _quantile,
    "scale": _scale,
}
