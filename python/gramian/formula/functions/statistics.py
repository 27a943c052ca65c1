"""The functions that sum up a column. Each result is frozen as a constant."""

import math
from collections.abc import Callable
from functools import partial
from typing import SupportsFloat

from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.functions.arguments import Arguments
from gramian.formula.labels import expression_label
from gramian.formula.samples import Sample
from gramian.formula.scope import Function, Scope
from gramian.formula.values import Value, Vector

_QUARTILES = [0.0, 0.25, 0.5, 0.75, 1.0]


def _statistic(
    compute: Callable[[Sample], SupportsFloat],
    scope: Scope,
    call: syntax.Call,
    *,
    is_location: bool = True,
) -> Value:
    arguments = Arguments(scope, call, ["x"], ["na.rm"])
    result = float(compute(_sample(scope, call, arguments)))
    if not math.isfinite(result):
        raise scope.data_error(call, f"{expression_label(call)} is undefined for these values.")
    is_date = is_location and ex.is_date(scope.numeric(arguments["x"]))
    return ex.as_date(result) if is_date else ex.Constant(result)


def _quantile(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "probs"], ["na.rm"])
    shares = scope.numbers(arguments["probs"]) if "probs" in arguments else _QUARTILES
    if not all(0 <= share <= 1 for share in shares):
        raise scope.error(arguments["probs"], "probs must lie between 0 and 1.")
    values = tuple(_sample(scope, call, arguments).quantiles(shares))
    return Vector(values, are_dates=ex.is_date(scope.numeric(arguments["x"])))


def _sample(scope: Scope, call: syntax.Call, arguments: Arguments) -> Sample:
    if not arguments.flag("na.rm", default=True):
        raise scope.error(arguments["na.rm"], "Missing values are always left out.")
    return scope.sample(scope.numeric(arguments["x"]), call)


def _scale(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "center", "scale"])
    operand = scope.numeric(arguments["x"])
    sample = scope.sample(operand, call)

    def setting(parameter: str, learn: Callable[[], float], when_off: float) -> float:
        """Each of the two is TRUE to learn it, FALSE to do without, or a number."""
        if parameter not in arguments:
            return learn()
        number = arguments.number(parameter)
        if isinstance(scope.constants(arguments[parameter])[0], bool):
            return learn() if number else when_off
        return number

    center = setting("center", sample.mean, when_off=0.0)
    spread = setting("scale", lambda: sample.spread_about(center), when_off=1.0)
    if spread == 0 or not math.isfinite(spread):
        message = f"{expression_label(call)} cannot be scaled: its spread is zero or undefined."
        raise scope.data_error(call, message)
    return ex.Fold(("-", "/"), (operand, ex.Constant(center), ex.Constant(spread)))


FUNCTIONS: dict[str, Function] = {
    **dict.fromkeys(("mean", "np.mean"), partial(_statistic, lambda s: s.mean())),
    **dict.fromkeys(("median", "np.median"), partial(_statistic, lambda s: s.quantiles([0.5])[0])),
    **dict.fromkeys(("min", "np.min"), partial(_statistic, lambda s: s.extremes()[0])),
    **dict.fromkeys(("max", "np.max"), partial(_statistic, lambda s: s.extremes()[1])),
    "sd": partial(_statistic, lambda s: s.spread_about(s.mean()), is_location=False),
    "quantile": _quantile,
    "scale": _scale,
}
