"""The row-by-row operations that NumPy lacks, or defines otherwise than R."""

from collections.abc import Callable

import numpy as np

from gramian.arrays import Floats
from gramian.data.identity import FLOAT64_DIGITS

# Beyond this a power of ten overflows.
_LARGEST_POWER = 308


def from_scipy(name: str) -> Callable[..., Floats]:
    """SciPy is imported only by a formula that calls the function."""

    def function(*operands: Floats) -> Floats:
        from scipy import special

        values: Floats = getattr(special, name)(*operands)
        return values

    return function


def _angles(values: Floats) -> Floats:
    """Pi times the distance from the nearest whole number, which is exact."""
    return np.pi * (values - np.rint(values))


def trigamma(values: Floats) -> Floats:
    # Hurwitz's zeta is slow far below zero, where the reflection formula serves.
    reflected = values < 0
    tail = from_scipy("zeta")(2.0, np.where(reflected, 1 - values, values))
    return np.where(reflected, np.square(np.pi / np.sin(_angles(values))) - tail, tail)


def tetragamma(values: Floats) -> Floats:
    """The derivative of `trigamma`."""
    reflected = values < 0
    tail = -2 * from_scipy("zeta")(3.0, np.where(reflected, 1 - values, values))
    angles = _angles(values)
    return np.where(reflected, tail - 2 * np.cos(angles) * (np.pi / np.sin(angles)) ** 3, tail)


def choose(n: Floats, k: Floats) -> Floats:
    k = np.rint(k)
    # SciPy leaves a negative n undefined. (-n choose k) is (-1)^k (n + k - 1 choose k).
    negative = n < 0
    values = from_scipy("binom")(np.where(negative, k - n - 1, n), k)
    values = np.where(negative & (k % 2 == 1), -values, values)
    values = np.where(n % 1 == 0, np.rint(values), values)
    return np.where((k < 0) & ~np.isnan(n), 0.0, values)


def round_to(values: Floats, digits: Floats) -> Floats:
    """The nearer of the two decimals on either side, and the even one in a tie.

    0.15 is stored as a little less, and so gives 0.1, where rounding 10 times it would give 0.2.
    """
    digits = np.floor(digits + 0.5)
    sizes, power = np.abs(values), 10.0 ** np.clip(digits, -_LARGEST_POWER, _LARGEST_POWER)
    lower = np.floor(sizes * power)
    down, up = lower / power, np.ceil(sizes * power) / power
    is_down = (sizes - down < up - sizes) | ((sizes - down == up - sizes) & (lower % 2 == 0))
    rounded = np.copysign(np.where(is_down, down, up), values)
    has_no_more = digits + (np.frexp(sizes)[1] - 0.5) * np.log10(2) > FLOAT64_DIGITS
    return np.where(has_no_more | np.isinf(values), values, rounded)


def significant(values: Floats, digits: Floats) -> Floats:
    digits = np.maximum(np.rint(digits), 1)
    places = digits - 1 - np.floor(np.log10(np.abs(values)))
    power = 10.0 ** np.abs(places)
    rounded = np.where(places > 0, np.rint(values * power) / power, np.rint(values / power) * power)
    return np.where(np.abs(places) > _LARGEST_POWER, values, rounded)
