"""The operations of arithmetic that an engine may lack, from those that all have."""

import math
from collections.abc import Callable

from gramian.data.identity import FLOAT64_DIGITS
from gramian.export.nodes import Node, Operand, apply, choice, over, where, without_nan

type Recipe = Callable[..., Node]

# From here every float64 is whole, so adding it rounds a smaller one to the nearest even.
_WHOLE = 2.0**52
# Beyond this a power of ten overflows.
_LARGEST_POWER = 308
# Up to this power, no value of everyday size overflows or underflows.
_LOW_POWER = 6


def log(x: Operand) -> Node:
    return apply("log", x)


def exp(x: Node) -> Node:
    return apply("exp", x)


def floor(x: Node) -> Node:
    return apply("floor", x)


def nearest(x: Node) -> Node:
    """The nearest whole number, where a tie may go either way."""
    return floor(x + 0.5)


def is_whole(x: Node) -> Node:
    return x.equals(floor(x))


def is_odd(whole: Node) -> Node:
    return ~is_whole(0.5 * whole)


def clip(x: Node, low: float, high: float) -> Node:
    return where(x < low, low, where(x > high, high, x))


def power(x: Node, y: Node) -> Node:
    """As in R, x^0 and 1^y are 1 even if the other is missing."""
    if y.value in (2, 0.5):
        return x * x if y.value == 2 else apply("sqrt", x)
    if y.value in range(1, _LOW_POWER + 1):
        return x if y.value == 1 else apply("power", x, y)
    raised = apply("^", x, y)
    if x.value is None and y.value is not None and math.isfinite(y.value) and y.value != 0:
        return raised
    return where(y.equals(0), 1, where(x.equals(1), 1, raised))


def _with_sign_of(x: Node, size: Node) -> Node:
    return where(x < 0, -1, 1) * size


def _round(x: Node) -> Node:
    rounded = where(x < 0, (x - _WHOLE) + _WHOLE, (x + _WHOLE) - _WHOLE)
    return where(abs(x) < _WHOLE, rounded, x)


def _round_to(x: Node, digits: Node) -> Node:
    """The steps of `formula.special.round_to`."""
    digits = without_nan(nearest(digits))
    size, scale = abs(x), apply("^", 10, clip(digits, -_LARGEST_POWER, _LARGEST_POWER))
    scaled = size * scale
    lower = floor(scaled)
    down, up = lower / scale, apply("ceiling", scaled) / scale
    below, above = size - down, up - size
    is_down = (below < above) | (below.equals(above) & ~is_odd(lower))
    held = (floor(apply("log2", size)) + 0.5) * math.log10(2)
    has_no_more = (without_nan(digits + held) > FLOAT64_DIGITS) | size.equals(math.inf)
    return where(has_no_more, x, _with_sign_of(x, where(is_down, down, up)))


def _significant(x: Node, digits: Node) -> Node:
    """The steps of `formula.special.significant`."""
    digits = apply("pmax", apply("round", digits), 1)
    places = without_nan(digits - 1 - floor(apply("log10", abs(x))))
    scale = apply("^", 10, abs(places))
    rounded = apply("round", where(places > 0, x * scale, x / scale))
    kept = where(places > 0, rounded / scale, rounded * scale)
    return where(abs(places) > _LARGEST_POWER, x, kept)


def _logarithm(base: float) -> Recipe:
    def recipe(x: Node) -> Node:
        # floor(log10(1000)) needs the exact 3, which a quotient of logarithms misses.
        rough = log(x) / math.log(base)
        whole = nearest(rough)
        return where(apply("^", base, whole).equals(x), whole, rough)

    return recipe


def _cube_root(x: Node) -> Node:
    rough = apply("^", abs(x), 1 / 3)
    whole = nearest(rough)
    return _with_sign_of(x, where((whole * whole * whole).equals(abs(x)), whole, rough))


def _halves(x: Node) -> tuple[Node, Node]:
    """Veltkamp's split into two parts of 26 bits, whose products are exact."""
    scaled = (2.0**27 + 1) * x
    high = scaled - (scaled - x)
    return high, x - high


def _less_multiple(x: Node, y: Node) -> Node:
    """x - y floor(x / y), with Dekker's exact product."""
    count = floor(x / y)
    product = count * y
    if y.value is not None and math.frexp(y.value)[0] == 0.5:
        return x - product
    (a, b), (c, d) = _halves(count), _halves(y)
    return (x - product) - ((((a * c - product) + a * d) + b * c) + b * d)


def _fmod(x: Node, y: Node) -> Node:
    """C's exact remainder, for quotients up to 2^104: each reduction settles 52 bits."""
    size, modulus = abs(x), without_nan(abs(y))
    rest = _less_multiple(_less_multiple(size, modulus), modulus)
    return where(size < modulus, x, _with_sign_of(x, where(rest < 0, rest + modulus, rest)))


def _wraps(rest: Node, y: Node) -> Node:
    """Whether C's remainder has the wrong sign for R's."""
    return where(y < 0, -rest, rest) < 0


def _modulo(x: Node, y: Node) -> Node:
    rest = apply("fmod", x, y)
    return where(_wraps(rest, y), rest + y, rest)


def _floor_divide(x: Node, y: Node) -> Node:
    rest = apply("fmod", x, y)
    whole = apply("round", (x - rest) / y) - where(_wraps(rest, y), 1, 0)
    return where(y.equals(0), x / y, whole)


def _extreme(beats: str) -> Recipe:
    def recipe(x: Node, y: Node) -> Node:
        x, y = without_nan(x), without_nan(y)
        return choice(apply(beats, x, y), x, y)

    return recipe


def _sign(x: Node) -> Node:
    x = without_nan(x)
    return (x > 0) - (x < 0)


def _hypot(x: Node, y: Node) -> Node:
    is_infinite = abs(x).equals(math.inf) | abs(y).equals(math.inf)
    return where(is_infinite, math.inf, apply("sqrt", x * x + y * y))


def _log1p(x: Node) -> Node:
    return where(abs(x) < 0.5, 2 * apply("atanh", x / (x + 2)), log(x + 1))


def _expm1(x: Node) -> Node:
    half = apply("tanh", 0.5 * x)
    return where(abs(x) < 0.5, 2 * half / (1 - half), exp(x) - 1)


def _logit(p: Node) -> Node:
    return where(abs(p - 0.5) < 0.25, 2 * apply("atanh", 2 * p - 1), log(p / (1 - p)))


ELEMENTARY: dict[str, Recipe] = {
    "%%": _modulo,
    "%/%": _floor_divide,
    "cbrt": _cube_root,
    "expm1": _expm1,
    "fmod": _fmod,
    "hypot": _hypot,
    "log10": _logarithm(10),
    "log1p": _log1p,
    "log2": _logarithm(2),
    "plogis": lambda x: over(1, exp(-x) + 1),
    "pmax": _extreme(">"),
    "pmin": _extreme("<"),
    "qlogis": _logit,
    "round": _round,
    "round to": _round_to,
    "sign": _sign,
    "signif": _significant,
    "trunc": lambda x: where(x < 0, apply("ceiling", x), floor(x)),
}
