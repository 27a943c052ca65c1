"""Every operation of a formula, to 10 digits of each value, and on every kind of argument."""

import functools
import itertools
import math

import numpy as np
import polars as pl
import pytest

from gramian.export.expressions import Walk
from gramian.export.nodes import apply, where
from gramian.formula import expressions as ex
from gramian.formula.operations import BINARY, UNARY

X, Y = ex.Column("x", "number"), ex.Column("y", "number")
ODD = [0.0, math.inf, -math.inf, math.nan, None]
SIZES = [1e-100, 1e-17, 1e-9, 0.003, 0.15, 0.25, 0.49999999999999994, 0.5, 0.5000001, 0.77]
SIZES += [1 - 1e-12, 1, 1.001, 1.5, 2, 2.5, 3, 8, 8.99, 9, 12.3, 27, 37.1, 170.5, 500, 750, 1000]
SIZES += [2.0**29, 1e15, 2.0**52 + 1, 1e100]
SINGLES = [*SIZES, *(-size for size in SIZES), *ODD]
PAIRED = [0.1, 0.15, 0.7, 1, 2, 2.5, 3, 12, 1234.5678, 1e17, -0.7, -1, -2, -3, -25.5, *ODD]
FINITE = [each for each in PAIRED if each not in (math.inf, -math.inf)]
# The second argument of choose is a count. SciPy's binom has no digits left at 1e17.
GRIDS = {"choose": ([*FINITE, 40, 1e9], [*(k for k in FINITE if k != 1e17), 20])}


@functools.cache
def grid(*axes):
    """Every combination of the values of x and, if given, y."""
    schema = dict.fromkeys("xy"[: len(axes)], pl.Float64)
    return pl.DataFrame(list(itertools.product(*axes)), schema, orient="row")


def load(engine, *axes):
    engine.load(table := grid(*map(tuple, axes)))
    return [column.to_numpy() for column in table]


def assert_computes(engine, expression, expected, *, signed_poles=True):
    """An infinity is told from a missing value, since later operations tell them apart."""
    value, lowest = Walk().number(expression), -1e308 if signed_poles else 1e308
    marked = where(abs(value).equals(math.inf), where(value > 0, 1e308, lowest), value)
    found = engine.run(engine.compile(apply("finite", marked)))
    expected = np.nan_to_num(expected, nan=np.nan, posinf=1e308, neginf=lowest)
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=0)


def lgamma(x):
    step = x - 1
    return np.where(
        abs(step) < 1e-9, step * (step * np.pi**2 / 12 - np.euler_gamma), UNARY["lgamma"](x)
    )


def digamma(x):
    near = (x > -1) & (x < 0)
    return np.where(near, UNARY["digamma"](x + 2) - 1 / x - 1 / (x + 1), UNARY["digamma"](x))


def trigamma(x):
    near = (x > -1) & (x < 0)
    return np.where(near, UNARY["trigamma"](x + 1) + 1 / x**2, UNARY["trigamma"](x))


# The formula's own lose digits beside a zero or a pole, where these identities do not.
REFERENCES = UNARY | {"lgamma": lgamma, "digamma": digamma, "trigamma": trigamma}


@pytest.mark.parametrize("operation", UNARY)
def test_a_function_of_one_number(engine, operation):
    (x,) = load(engine, SINGLES)
    with np.errstate(all="ignore"):
        expected = REFERENCES[operation](x)
    assert_computes(engine, ex.Unary(operation, X), expected)


@pytest.mark.parametrize("operation", BINARY)
def test_a_function_of_two_numbers(engine, operation):
    x, y = load(engine, *GRIDS.get(operation, (PAIRED, PAIRED)))
    with np.errstate(all="ignore"):
        expected = BINARY[operation](x, y)
    assert_computes(
        engine, ex.Fold((operation,), (X, Y)), expected, signed_poles=operation != "beta"
    )


@pytest.mark.parametrize(
    ("operation", "constants"),
    {
        "^": [0, 1, 2, 3, 0.5, -1, 7, math.nan],
        "/": [0, 0.7],
        "%%": [2, 7, 0.1, -3, 0],
        "%/%": [0.1],
        "round": [1, -2],
        "signif": [2],
        "&": [0, 1, math.nan],
        "|": [0, 2, math.nan],
        "pmax": [0, math.nan],
    }.items(),
)
def test_an_operand_that_is_constant(engine, operation, constants):
    (x,) = load(engine, [*PAIRED, 0.25, 0.35, 1250, 2.1, 4.9])
    for value, order in itertools.product(map(float, constants), (1, -1)):
        operands = (X, ex.Constant(value))[::order]
        with np.errstate(all="ignore"):
            expected = BINARY[operation](*(x, np.broadcast_to(value, len(x)))[::order])
        assert_computes(engine, ex.Fold((operation,), operands), expected)


@pytest.mark.parametrize("operation", ["*", "/", "^"])
def test_a_result_beyond_the_range_of_floats_is_zero_or_infinite(engine, operation):
    """PostgreSQL's own operators raise."""
    x, y = load(engine, *[[-800, -700, -400, 0, 1, 400, 700, 800, None]] * 2)
    right = Y if operation == "^" else ex.Unary("exp", Y)
    with np.errstate(all="ignore"):
        second = y if operation == "^" else np.exp(y)
        expected = BINARY[operation](np.exp(x), second)
    assert_computes(engine, ex.Fold((operation,), (ex.Unary("exp", X), right)), expected)
