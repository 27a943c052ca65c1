"""Shapes on both sides of every vector, tile, strip, block and run."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm

# The kernels see two more columns than these: the ones and the response.
WIDTHS = [*range(1, 35), 45, 46, 47, 48, 49, 94, 95, 96, 97, 126, 127, 190, 191, 192]
WIDTHS += [221, 222, 223, 238, 239, 254, 255]
HEIGHTS = [*range(7, 35), 8190, 8191]
HEIGHTS += [edge + step for edge in (240, 256, 480, 512, 32768, 65536) for step in (-1, 0, 1)]


def check_against_lapack(rows, columns, method, order, weighted):
    """Small whole numbers make the cross-products exact, and the problem easy."""
    rng = np.random.default_rng([rows, columns])
    data = np.asarray(rng.integers(-9, 12, (rows, columns + 1)), float, order=order)
    X, y = data[:, :-1], data[:, -1]
    weights = rng.integers(1, 4, rows) if weighted else None
    fit = gm.lm_fit(X, y, weights=weights, method=method)

    w = weights if weighted else np.ones(rows)
    design = np.column_stack([np.ones(rows), X])
    xtx, xty = design.T * w @ design, design.T * w @ y
    inverse = np.linalg.inv(xtx)
    residuals = y - design @ (inverse @ xty)
    cov = inverse * (w @ residuals**2) / (rows - columns - 1)
    expected = {
        "xtx": xtx,
        "xty": xty,
        "coef": inverse @ xty,
        "se": np.sqrt(cov.diagonal()),
        "cov": cov,
        "residuals": residuals,
        "leverage": w * (design @ inverse * design).sum(axis=1),
    }
    for name, values in expected.items():
        error = np.abs(np.asarray(getattr(fit, name)) - values).max()
        assert error <= 1e-11 * np.abs(values).max(), f"{name} of {rows} x {columns}"


variants = pytest.mark.parametrize(("order", "weighted"), [("C", False), ("F", True)])
routes = pytest.mark.parametrize("method", ["cholesky", "precise", "qr"])


@routes
@variants
def test_every_width(order, weighted, method, isa):
    for columns in WIDTHS:
        check_against_lapack(2 * columns + 261, columns, method, order, weighted)


@routes
@variants
def test_every_height(order, weighted, method, isa):
    for rows in HEIGHTS:
        check_against_lapack(rows, 2, method, order, weighted)


@pytest.mark.parametrize("rows", [511, 512, 513, 577, 4097])
def test_every_height_of_a_wide_design(rows, isa):
    check_against_lapack(rows, 230, "cholesky", "C", weighted=False)


@pytest.mark.parametrize(
    ("rows", "columns", "route"),
    [(8192, 2, "precise"), (8193, 2, "cholesky"), (209, 98, "precise"), (210, 98, "cholesky")],
)
def test_small_problems_take_the_precise_route(rows, columns, route):
    data = np.random.default_rng(0).normal(size=(rows, columns + 1))
    assert gm.lm_fit(data[:, 1:], data[:, 0]).solver.method == route


def test_one_row_gives_its_own_value(method):
    with pytest.warns(gm.GramianWarning, match="no residual degrees"):
        assert gm.lm_fit([[4.0]], [2.0], intercept=False, method=method).coef["x1"] == 0.5


def test_no_columns_leave_the_response_as_the_residuals(method):
    y = np.array([1.0, -2, 2])
    fit = gm.lm_fit(np.empty((3, 0)), y, intercept=False, method=method)
    assert (fit.rank, fit.df_resid, len(fit.coef), fit.model_matrix().shape) == (0, 3, 0, (3, 0))
    assert_allclose(fit.rss, 9)
    assert_array_equal([fit.residuals, fit.fitted, fit.leverage], [y, 0 * y, 0 * y])
