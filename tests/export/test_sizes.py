"""Wide and deep models, fixed effects, and rows that are not estimable."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import gramian as gm
from export.engines import assert_close, assert_predicts
from gramian.export.dialects import DIALECTS
from quiet import quiet_lm, quietly


def panel(rows, firms, seed=0):
    random = np.random.default_rng(seed)
    firm, year = random.integers(firms, size=rows), random.integers(2000, 2006, rows)
    x, y = random.normal(5, 1, (2, rows))
    table = pl.DataFrame({"y": y + x, "x": x, "firm": firm, "year": year})
    return table.with_columns(name="f" + pl.col.firm.cast(pl.String), code=pl.col.firm * 1001)


@pytest.mark.parametrize("effects", ["firm + year", "name + code^year", "name^year^I(x > 5)"])
def test_fixed_effects(engine, effects):
    fit = quiet_lm(f"y ~ x | {effects}", panel(1500, 200))
    expected = assert_predicts(engine, fit, panel(400, 210, seed=1))
    assert np.isnan(expected).any()


def test_levels_that_the_fitted_rows_do_not_connect_are_null(engine):
    table = panel(900, 60)
    fit = quiet_lm("y ~ x | firm + year", table.filter((pl.col.firm < 30) == (pl.col.year < 2003)))
    assert np.isnan(assert_predicts(engine, fit, table)).mean() > 0.4


@pytest.mark.parametrize(
    "terms",
    [
        "name * factor(year)",
        "name:factor(year):x",
        "C(name, sum) * C(year, sum)",
        "x + pmin(x, 6.5) + ns(year, 2) + factor(year)",
        "x + I(firm * (x < 6.5)) | firm",
    ],
)
def test_a_row_that_rests_on_an_aliased_coefficient_is_null(engine, terms):
    table = panel(300, 8)
    kept = table.filter(pl.col.x < 6.5, (pl.col.firm + pl.col.year) % 5 > 0)
    assert np.isnan(assert_predicts(engine, quiet_lm(f"y ~ {terms}", kept), table)).any()


def test_empty_cells_share_one_table():
    full = panel(4000, 20)
    holed = full.filter((pl.col.firm + pl.col.year) % 2 == 0)
    complete, aliased = (quiet_lm("y ~ name * factor(year)", t).to_sql() for t in (full, holed))
    assert len(aliased) < 2 * len(complete)


def test_large_values_do_not_cancel_against_the_constant(engine):
    table = panel(100, 5).with_columns(t=pl.col.x + 1e9)
    assert_predicts(engine, gm.lm("y ~ t", table), table)


def test_more_columns_than_an_engine_can_nest(engine):
    random = np.random.default_rng(3)
    fit, new = wide_fit(), random.normal(size=(2, 1100)).astype(np.float32)
    assert_predicts(engine, fit, pl.DataFrame({f"x{j + 1}": new[:, j] for j in range(1100)}))


@cache
def wide_fit():
    random = np.random.default_rng(4)
    return gm.lm_fit(random.normal(size=(1400, 1100)), random.normal(50, 1, 1400))


def nested(depth):
    term = "x"
    for _ in range(depth):
        term = f"pmax(round(log1p(abs({term})), 6), 0.01)"
    return term


def test_deep_nesting_and_a_long_sum(engine):
    table = panel(30, 5)
    assert_predicts(engine, gm.lm(f"y ~ {nested(8)}", table), table)
    assert_predicts(engine, gm.lm(f"y ~ I({' + '.join(['x', 'firm'] * 600)})", table), table)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_text_grows_in_proportion_to_the_nesting(dialect):
    fits = (gm.lm(f"y ~ {nested(depth)}", panel(30, 5)) for depth in (4, 12))
    shallow, deep = (len(fit.to_sql(dialect)) for fit in fits)
    assert deep < 3.5 * shallow


@pytest.mark.parametrize("dialect", DIALECTS)
def test_too_many_fixed_effects_are_refused(dialect):
    most = DIALECTS[dialect].most_effects
    ids = np.arange(2 * most + 2) // 2
    fit = quiet_lm(
        "y ~ x | id",
        {"y": np.sin(ids * 0.5 + np.arange(len(ids))), "x": np.cos(np.arange(len(ids))), "id": ids},
    )
    with pytest.raises(gm.DataError, match=rf"\(id\) have {most + 1:,} levels.*gm.fixed_effects"):
        fit.to_sql(dialect)


def test_an_unknown_dialect_is_refused():
    with pytest.raises(ValueError, match="one of 'duckdb', 'postgres', 'sqlite', not 'mysql'"):
        gm.lm("y ~ x", panel(30, 5)).to_sql("mysql")


def test_polars_can_stream_it_and_push_a_filter_past_it():
    table = panel(900, 60)
    fit = quiet_lm("y ~ ns(x, 60) + pnorm(x) + name + factor(year)", table)
    query = table.lazy().with_columns(fit.to_polars()).filter(pl.col.firm < 30)
    plan = query.explain()
    assert plan.index("FILTER") > plan.index("WITH_COLUMNS")
    found = query.collect(engine="streaming")
    assert_close(found["prediction"].to_numpy(), quietly(fit.predict, found))
