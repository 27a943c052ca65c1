"""Few large groups share one scale and one shift, unless that would cost one of them digits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import exact
import gramian as gm
from quiet import quietly

ROWS, GROUPS = 9000, 3


def make_table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, ROWS))
    return pd.DataFrame(
        {
            "a": a,
            "b": 3 * b + 2,
            "y": a + b + noise,
            "w": rng.uniform(0.5, 4, ROWS),
            "n": rng.integers(0, 3, ROWS),
            "f": rng.choice(list("pqr"), ROWS),
            "g": rng.integers(GROUPS, size=ROWS),
        }
    )


CHANGES = {
    "none": lambda t: t,
    "one far origin": lambda t: t.assign(a=t.a + 1e12),
    "near origins": lambda t: t.assign(a=t.a + 300 * t.g),
    "far origins": lambda t: t.assign(a=t.a + 1e13 * t.g),
    "far units": lambda t: t.assign(a=t.a * 1e-170 ** (t.g == 1)),
    "far weights": lambda t: t.assign(w=t.w * 1e-100 ** (t.g == 1)),
    "a heavy, far group": lambda t: t.assign(
        w=t.w * 1e20**t.g, a=t.a * 1e25 ** (t.g == 2) + 1e27 * (t.g == 2)
    ),
    "nearly collinear": lambda t: t.assign(b=t.a + 1e-8 * t.b),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("intercept", [True, False])
def test_each_group_has_ten_digits(change, intercept, isa):
    table = CHANGES[change](make_table())
    formula = f"y ~ {int(intercept)} + a + b"
    fits = quietly(gm.lm_by, formula, table, by="g", weights="w", freq_weights="n")
    for group, rows in table.groupby("g"):
        solution = exact.solve(
            rows[["a", "b"]].to_numpy(),
            rows.y,
            intercept=intercept,
            weights=rows.w,
            freq_weights=rows.n,
        )
        assert solution.error_of(fits.coef.loc[group], fits.se.loc[group]) <= 1e-10


def test_a_nearly_perfect_fit_far_from_the_shared_shift_has_ten_digits(isa):
    table = make_table()
    table = table.assign(a=table.a + 300 * table.g)
    table = table.assign(y=table.a + table.b + 1e-9 * table.y)
    fits = gm.lm_by("y ~ a + b", table, by="g")
    for group, rows in table.groupby("g"):
        solution = exact.solve(rows[["a", "b"]].to_numpy(), rows.y)
        assert solution.error_of(fits.coef.loc[group], fits.se.loc[group]) <= 1e-10


def test_statistics_and_factors_are_each_groups_own():
    table = make_table()
    table.loc[::50, "a"] = np.nan
    options = {"weights": "w", "freq_weights": "n"}
    fits = gm.lm_by("y ~ a * f + offset(b)", table, by="g", **options)
    for group, rows in table.groupby("g"):
        own = gm.lm("y ~ a * f + offset(b)", rows, **options)
        assert_allclose(fits.coef.loc[group], own.coef, rtol=1e-10)
        assert_allclose(fits.glance().loc[group], own.glance().iloc[0], rtol=1e-9)


def test_a_column_that_is_constant_in_a_group_is_aliased_there():
    table = make_table()
    table.loc[table.g == 1, "b"] = 0.1
    table.loc[table.g == 2, "b"] = 0
    with pytest.warns(gm.GramianWarning, match="aliased"):
        fits = gm.lm_by("y ~ a + b", table, by="g")
    assert fits.coef.b.isna().tolist() == [False, True, True]
    # Where b is 0.1, the intercept would hold a tenth of its slope.
    assert fits.coef["(Intercept)"].isna().tolist() == [False, True, False]
    constant, zero = (
        exact.solve(table.a[table.g == g].to_numpy(), table.y[table.g == g]) for g in (1, 2)
    )
    assert_allclose([fits.coef.a[1], fits.se.a[1]], [constant.coef[1], constant.se[1]], rtol=1e-10)
    assert zero.error_of(fits.coef.loc[2][:2], fits.se.loc[2][:2]) <= 1e-10
