"""`gm.plot` on so many rows that they are drawn as a density."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import gramian as gm
from plots.drawn import artists, labels, line, render, words

ROWS = 40_000


@pytest.fixture(scope="module")
def curved():
    """A figure, and statsmodels' coordinates of every row in its three scatter plots."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, 3))
    y = X @ [3, 2, 1] + X[:, 0] ** 2 + rng.standard_t(5, ROWS)
    y[[17, 23_456, 39_999]] += [40, -50, 60]
    reference = sm.OLS(y, sm.add_constant(X)).fit()
    influence = reference.get_influence()
    standardized = influence.resid_studentized_internal
    points = {
        0: (reference.fittedvalues, reference.resid),
        2: (reference.fittedvalues, np.sqrt(np.abs(standardized))),
        3: (influence.hat_matrix_diag, standardized),
    }
    return gm.plot(gm.lm_fit(X, y)), points


scatter_panels = pytest.mark.parametrize("panel", [0, 2, 3])


@scatter_panels
def test_shades_count_the_rows_under_them(curved, panel):
    figure, points = curved
    (image,) = artists(figure.axes[panel], "density")
    shades = image.get_array()
    left, right, bottom, top = image.get_extent()
    x, y = points[panel]
    counts, *_ = np.histogram2d(y, x, shades.shape, [(bottom, top), (left, right)])
    assert image.origin == "lower"
    assert np.array_equal(shades.compressed(), counts[~shades.mask])
    # Whatever is not shaded is a dot; so may the four outermost rows be.
    dots = len(line(figure.axes[panel], "rows")[0])
    assert 0 <= dots - counts[shades.mask].sum() <= 4
    assert dots < ROWS / 20


@scatter_panels
def test_extreme_rows_keep_their_dots(curved, panel):
    figure, points = curved
    x, y = points[panel]
    dots = np.transpose(line(figure.axes[panel], "rows"))
    for row in [*np.argsort(-np.abs(y))[:10], *np.argsort(-x)[:5], x.argmin(), y.argmin()]:
        assert np.isclose(dots, (x[row], y[row]), rtol=1e-8, atol=0).all(axis=1).any()


@scatter_panels
def test_smoother_is_within_a_cell_of_that_of_every_row(curved, panel):
    figure, points = curved
    x, y = points[panel]
    exact = sm.nonparametric.lowess(y, x, delta=0.01 * np.ptp(x))
    ours = np.interp(exact[:, 0], *line(figure.axes[panel], "smoother"))
    assert np.abs(ours - exact[:, 1]).max() < np.ptp(y) / 90


def test_quantiles_are_thinned_but_exact_and_keep_both_tails(curved):
    figure, points = curved
    x, y = line(figure.axes[1], "rows")
    ranks = np.rint(stats.norm.cdf(x) * ROWS - 0.5).astype(int)
    assert_allclose(x, stats.norm.ppf((ranks + 0.5) / ROWS), atol=1e-10)
    assert_allclose(y, np.sort(points[3][1])[ranks], atol=1e-10)
    assert {*range(1000), *range(ROWS - 1000, ROWS)} <= set(ranks)
    assert len(ranks) <= 4000
    assert np.diff(x[999:-999]).max() < 0.01


def test_outliers_are_named_and_the_shading_is_explained(curved):
    figure, _ = curved
    for axes in figure.axes[:3]:
        assert list(labels(axes)) == ["39999", "23456", "17"]
    assert "40,000 rows: crowded parts are shaded" in words(figure)


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ 0", "y ~ factor(even)", "y ~ factor(uneven)"])
def test_rows_on_a_few_vertical_lines_are_wide_enough_to_see(formula):
    rng = np.random.default_rng(1)
    table = {"y": rng.normal(size=6000), "even": np.arange(6000) % 3}
    table["uneven"] = np.arange(6000) % 41 < 20
    figure = gm.plot(gm.lm(formula, table))
    render(figure)
    for axes in (figure.axes[0], figure.axes[3]):
        (image,) = artists(axes, "density")
        left, right, *_ = image.get_extent()
        assert (right - left) / image.get_array().shape[1] > axes.viewLim.width / 150


def test_rows_piled_on_one_spot_get_a_dot():
    row = np.arange(6000)
    axes = gm.plot(gm.lm_fit(row % 2, row % 2 + (row % 4 < 2))).axes[0]
    assert_allclose(line(axes, "piles"), [[0.5, 1.5, 0.5, 1.5], [-0.5, -0.5, 0.5, 0.5]])


def test_huge_frequencies_are_not_expanded():
    x, y = np.random.default_rng(2).normal(size=(2, 6000))
    figure = gm.plot(gm.lm_fit(x, y, freq_weights=np.full(6000, 10**8)))
    (image,) = artists(figure.axes[0], "density")
    assert image.get_array().min() == 10**8
    assert line(figure.axes[1], "rows")[0][0] == pytest.approx(stats.norm.ppf(0.5 / 6e11))
