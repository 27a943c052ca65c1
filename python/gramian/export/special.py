"""The normal distribution and the gamma family, from logarithms and polynomials."""

import math
from collections.abc import Callable
from functools import cache, reduce
from operator import mul

import numpy as np
from numpy.polynomial import chebyshev

from gramian.arrays import Floats
from gramian.export.elementary import Recipe, clip, exp, floor, is_odd, is_whole, log, nearest
from gramian.export.nodes import (
    NULL,
    Node,
    apply,
    chain,
    coalesce,
    horner,
    lookup,
    over,
    where,
    without_nan,
)
from gramian.formula.special import from_scipy

# B2 to B14. From _LARGE on, the series that they make are off by under 1e-14.
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
_LARGE = 9
# Beyond this, 1 / x² changes no digit of such a series.
_HUGE = 1e10
# float64 holds these exactly, so a formula may compare them or make levels of them.
_FACTORIALS = {n + 1.0: float(math.factorial(n)) for n in range(23)}
# The normal tail is below the least float64 here.
_FARTHEST = 40.0
# -log(4 p (1 - p)) is less than this for every float64 between 0 and 1.
_DEEPEST = 745.0
# These shifts make the two Chebyshev series converge fastest, and these degrees give 13 digits.
_TAIL_SHIFT, _TAIL_DEGREE = 5.0, 20
_DEPTH_SHIFT, _DEPTH_DEGREE = 8.0, 40
# The ends of 1 / sqrt(depth + shift), in which the quantile is smooth.
_NEAR, _FAR = _DEPTH_SHIFT**-0.5, (_DEPTH_SHIFT + _DEEPEST) ** -0.5
# Within this of 1 and 2, where lgamma is zero, only its Taylor series keeps 11 digits.
_NEAR_ZERO = 1e-3


@cache
def _interpolant(function: Callable[[Floats], Floats], degree: int) -> list[float]:
    """On -1 to 1. The Chebyshev coefficients fall so fast that powers of x lose nothing."""
    powers: list[float] = chebyshev.cheb2poly(chebyshev.chebinterpolate(function, degree)).tolist()
    return powers


def _moderate(x: Node, low: float, high: float) -> Node:
    """Within bounds where no product with it can overflow."""
    return apply("moderate", clip(x, low, high))


def _scaled_tail(t: Floats) -> Floats:
    """(a + shift) exp(a² / 2) pnorm(-a), which is smooth in t = (a - shift) / (a + shift)."""
    a = _TAIL_SHIFT * (1 + t) / (1 - t)
    return (a + _TAIL_SHIFT) * from_scipy("erfcx")(a / math.sqrt(2)) / 2


def _pnorm(x: Node) -> Node:
    x = without_nan(x)
    a = _moderate(abs(x), 1e-30, _FARTHEST)
    reciprocal = over(1, a + _TAIL_SHIFT)
    scaled = horner(_interpolant(_scaled_tail, _TAIL_DEGREE), 1 - 2 * _TAIL_SHIFT * reciprocal)
    tail = exp(-0.5 * a * a) * (scaled * reciprocal)
    return where(x.equals(0), 0.5, where(x < 0, tail, 1 - tail))


def _scaled_quantile(t: Floats) -> Floats:
    """qnorm(p) / ((2p - 1) sqrt(depth + shift)), for depth = -log(4p(1 - p))."""
    depth = (_FAR + (_NEAR - _FAR) * (t + 1) / 2) ** -2 - _DEPTH_SHIFT
    gap = np.sqrt(-np.expm1(-depth))
    size = -from_scipy("ndtri_exp")(-depth - np.log(2 + 2 * gap))
    scaled: Floats = size / gap / np.sqrt(depth + _DEPTH_SHIFT)
    return scaled


def _qnorm(p: Node) -> Node:
    depth = without_nan(-log(4 * p * (1 - p)))
    reciprocal = over(1, apply("sqrt", _moderate(depth, 0, _DEEPEST) + _DEPTH_SHIFT))
    t = (reciprocal - _FAR) * (2 / (_NEAR - _FAR)) - 1
    scaled = horner(_interpolant(_scaled_quantile, _DEPTH_DEGREE), t)
    return (2 * p - 1) * (scaled * apply("sqrt", depth + _DEPTH_SHIFT))


def _series(x: Node, divisor: Callable[[int], int]) -> Node:
    """The sum of B(n) / (divisor(n) x^(n - 2)) over even n, for a large x."""
    x = _moderate(x, _LARGE, _HUGE)
    coefficients = [number / divisor(2 * k) for k, number in enumerate(_BERNOULLI, 1)]
    return horner(coefficients, over(1, x * x))


def _stirling_remainder(x: Node) -> Node:
    return _series(x, lambda n: n * (n - 1)) / x


def _raised(x: Node) -> tuple[Node, list[Node]]:
    """A large argument, for x >= 0. If x is small, also x, x + 1, ... up to that argument."""
    small = _moderate(x, 1e-30, _LARGE)
    return where(x < _LARGE, x + _LARGE, x), [x, *(small + k for k in range(1, _LARGE))]


def _of_half_turns(function: str, x: Node) -> Node:
    """Of pi x, less its whole multiples of pi, which would cost digits."""
    return apply(function, math.pi * (x - apply("round", x)))


def _lgamma(x: Node) -> Node:
    x = without_nan(x)
    positive = where(x < 0, 1 - x, x)
    large, passed = _raised(positive)
    stirling = (large - 0.5) * (log(large) - 1) + (math.log(math.tau) - 1) / 2
    value = stirling + _stirling_remainder(large)
    value -= where(positive < _LARGE, log(positive) + log(reduce(mul, passed[1:])), 0)
    reflected = math.log(math.pi) - log(abs(_of_half_turns("sin", x))) - value
    value = where(x < 0, where(x.equals(-math.inf), x, reflected), value)
    zero = where(x < 1.5, 1, 2)
    step = _moderate(x - zero, -1, 1)
    taylor = [where(x < 1.5, *pair) for pair in _taylor_of_lgamma()]
    return where(abs(step) < _NEAR_ZERO, step * horner(taylor, step), value)


@cache
def _taylor_of_lgamma() -> list[list[float]]:
    """For each power from the first, its coefficients about 1 and about 2."""
    polygamma = from_scipy("polygamma")
    return [(polygamma(k, [1, 2]) / math.factorial(k + 1)).tolist() for k in range(4)]


def _gamma_sign(x: Node) -> Node:
    return where((x < 0) & is_odd(floor(x)), -1, 1)


def _is_pole(x: Node) -> Node:
    return (x < 0) & is_whole(x)


def _gamma(x: Node) -> Node:
    value = where(_is_pole(x), NULL, _gamma_sign(x) * exp(apply("lgamma", x)))
    return coalesce(lookup(x, _FACTORIALS), value)


def _digamma(x: Node) -> Node:
    x = without_nan(x)
    positive = where(x < 0, 1 - x, x)
    large, passed = _raised(positive)
    value = log(large) - (_series(large, lambda n: n) / large + 0.5) / large
    reciprocals = chain("sum", [1 / positive, *(over(1, each) for each in passed[1:])])
    value -= where(positive < _LARGE, reciprocals, 0)
    return where(_is_pole(x), NULL, value - where(x < 0, math.pi / _of_half_turns("tan", x), 0))


def _trigamma(x: Node) -> Node:
    x = without_nan(x)
    positive = where(x < 0, 1 - x, x)
    large, passed = _raised(positive)
    value = ((_series(large, lambda n: 1) / large + 0.5) / large + 1) / large
    squares = [1 / positive / positive, *(over(1, each * each) for each in passed[1:])]
    value += where(positive < _LARGE, chain("sum", squares), 0)
    cosecant = math.pi / _of_half_turns("sin", x)
    return where(x < 0, cosecant * cosecant - value, value)


def _log_beta(low: Node, high: Node) -> Node:
    """Stirling's series gives lgamma(high + low) - lgamma(high) without their cancellation."""
    total = low + high
    rise = (high - 0.5) * apply("log1p", low / high) + low * (log(total) - 1)
    rise += _stirling_remainder(total) - _stirling_remainder(high)
    plain = apply("lgamma", total) - apply("lgamma", high)
    return apply("lgamma", low) - where((high >= _LARGE) & (total >= _LARGE), rise, plain)


def _signed_log_beta(a: Node, b: Node) -> tuple[Node, Node]:
    low, high = apply("pmin", a, b), apply("pmax", a, b)
    # Where two poles cancel, B(a, b) = (-1)^b B(1 - a - b, b).
    cancels = _is_pole(low) & is_whole(high) & (high > 0) & (low + high <= 0) & (low > -math.inf)
    low = where(cancels, 1 - low - high, low)
    signs = _gamma_sign(low) * _gamma_sign(high) * _gamma_sign(low + high)
    size = _log_beta(apply("pmin", low, high), apply("pmax", low, high))
    size = where(high.equals(math.inf) & (low < high), where(low > 0, -math.inf, math.inf), size)
    at_a, at_b = ((each <= 0) & is_whole(each) for each in (a, b))
    is_pole = (at_a | at_b) & ~coalesce(cancels, 0)
    sign = where(is_pole, 1, where(cancels & is_odd(high), -1, signs))
    return sign, where(is_pole, math.inf, size)


def _beta(a: Node, b: Node) -> Node:
    sign, size = _signed_log_beta(a, b)
    return sign * exp(size)


def _choose(n: Node, k: Node) -> Node:
    """As `formula.special.choose`. It is 1 / ((n + 1) B(n - k + 1, k + 1)), or its reflection."""
    n, k = without_nan(n), without_nan(apply("round", k))
    top = where(n < 0, k - n - 1, n)
    is_beyond = k > top
    a, b = where(is_beyond, k - top, top - k + 1), where(is_beyond, top + 1, k + 1)
    log_beta = _log_beta(apply("pmin", a, b), apply("pmax", a, b))
    sine = abs(_of_half_turns("sin", n)) / math.pi
    size = exp(where(is_beyond, log_beta + log(sine), -log_beta - log(top + 1)))
    size = where(top.equals(math.inf) & (k < top), top, where(is_whole(n), nearest(size), size))
    # The product n (n - 1) ... (n - k + 1) has a negative factor for each step below zero.
    is_negative = where(n < 0, is_odd(k), is_beyond & is_odd(k).equals(is_odd(floor(n))))
    return where(k <= 0, where(n.equals(n), k.equals(0)), where(is_negative, -1, 1) * size)


SPECIAL: dict[str, Recipe] = {
    "beta": _beta,
    "choose": _choose,
    "digamma": _digamma,
    "gamma": _gamma,
    "lbeta": lambda a, b: _signed_log_beta(a, b)[1],
    "lgamma": _lgamma,
    "pnorm": _pnorm,
    "qnorm": _qnorm,
    "trigamma": _trigamma,
}
