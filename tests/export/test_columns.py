"""Each type that a column may have, and any name or level."""

import datetime as dt
import sqlite3
from decimal import Decimal
from unicodedata import normalize

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psycopg
import pytest

import gramian as gm
from export.engines import assert_close, assert_predicts
from quiet import quiet_lm

ROWS = 240


def table_of(**columns):
    """A response, and each column's values drawn at random."""
    random = np.random.default_rng(1)
    drawn = {
        name: pl.Series("", values).gather(random.permutation(ROWS) % len(values))
        for name, values in columns.items()
    }
    return pl.DataFrame({"y": random.normal(5, 1, ROWS), **drawn})


def assert_terms(engine, table, *terms):
    for term in terms:
        assert_predicts(engine, quiet_lm(f"y ~ {term}", table), table)


def test_integers_divide_as_floats_and_never_overflow(engine):
    table = table_of(a=[-7, -1, 3, 8, 2**62, None], b=pl.Series([-2, 3, 100], dtype=pl.Int8))
    assert_terms(engine, table, "log(abs(a * a * b)) + I(b / 2) + I(a %% b) + I(b %/% 7)")


def test_nan_is_missing(engine):
    table = table_of(x=[1.0, 2, 3, np.nan, None])
    assert_terms(
        engine, table, "I(x > 2)", "ifelse(is.na(x), 7, pmin(x, 2))", "cut(x, c(0, 1, Inf))"
    )


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Decimal(10, 2), "widened"])
def test_a_literal_equals_the_stored_value_that_it_spells(engine, dtype):
    values = pl.Series(["0.1", "0.35", "0.57", "1.15", "2", "-0.35", None])
    # SQLite has only float64.
    if dtype == "widened" or (dtype == pl.Float32 and engine.name == "sqlite"):
        values = values.cast(pl.Float32).cast(pl.Float64)
    else:
        values = values.cast(dtype)
    tests = "I(r >= 0.35) + I(-r > -0.1) + I(abs(r) == 0.35) + I(r %in% c(0.57, 1.15))"
    assert_terms(engine, table_of(r=values), tests, "factor(r)", "cut(r, c(0, 0.1, 0.57, 3))", "r")


def test_half_precision_in_polars(engines):
    table = table_of(r=pl.Series([0.1, 0.35, 2]).cast(pl.Float16))
    assert_terms(engines("polars"), table, "I(r == 0.35)", "factor(r)")


def test_polars_takes_no_date_for_a_number_nor_the_reverse():
    times = table_of(x=[dt.datetime(2020, 1, day) for day in (1, 2, 4)])
    numbers = table_of(x=[1, 2, 4])
    assert numbers.select(gm.lm("y ~ x", times).to_polars()).null_count().item() == ROWS
    with pytest.raises(pl.exceptions.PolarsError):
        times.select(gm.lm("y ~ x", numbers).to_polars())


def test_numbers_that_print_alike_are_one_level(engine):
    whole, fractions = [3, 0.1 * 3 * 10, 4, 0, -1], [0.3, 0.1 + 0.2, 1, 1 - 2e-15, 1e-7, np.inf]
    table = table_of(a=pl.Series(whole, strict=False), b=fractions, c=[1.7e9 + 1e-6, 1.7e9, 1e20])
    assert_terms(engine, table, "factor(a)", "factor(b)", "factor(c)", "a | b")


@pytest.mark.parametrize("count", [3, 60])
def test_long_ids_stay_apart(engine, count):
    ids = [10**17 + step for step in range(count)]
    table = table_of(id=[*ids, 5, None], x=[1.0, 2, 4, 8, 9])
    listed = ", ".join(map(str, ids[1:]))
    tests = f"I(id > {ids[1]}) + I(id %in% c({listed}))"
    assert_terms(engine, table, tests, "factor(id)", "x | id", f"cut(id, c(4.5, {listed}))")


@pytest.mark.parametrize("name", ["duckdb", "postgres", "polars"])
def test_long_decimals_and_unsigned_ids_stay_apart(engines, name):
    decimals = [Decimal(f"0.3500000000000000000{digit}") for digit in range(6)]
    table = table_of(d=decimals, u=pl.Series([2**64 - k for k in range(1, 8)], dtype=pl.UInt64))
    assert_terms(engines(name), table, "factor(d)", f"I(d > {decimals[2]})", "factor(u)")


def test_dates(engine):
    days = [dt.date(1969, 11, 1) + dt.timedelta(15 * step) for step in range(12)]
    table = table_of(day=[*days, None], end=[*days[5:], dt.date(9999, 12, 31)])
    assert_terms(
        engine,
        table,
        'day + I(end - day) + I(day >= "1969-12-01") + I(end == "9999-12-31") + I(day < end)',
        'cut(day, "month") + factor(end)',
        'ns(day, 2) + I(day %in% c("1969-11-16", "1970-01-15")) + I(factor(day) == factor(end))',
        'factor(pmax(day, "1970-01-01") + 7)',
        "day | end",
    )


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_times_to_their_last_tick(engine, unit, zone):
    is_coarse = unit == "us" or engine.name == "postgres"  # It has no nanoseconds.
    # The clocks of New York went back an hour at this instant.
    change, tick = 1_604_210_400 * 10**9, 1000 if is_coarse else 1
    steps = [-(86_400 * 10**9) * 40, -1800 * 10**9, -tick, 0, tick, 1800 * 10**9]
    times = pl.Series([change + step for step in steps]).cast(pl.Datetime("ns", zone))
    table = table_of(t=times.dt.cast_time_unit(unit), u=times[2:5].dt.cast_time_unit(unit))
    tests = 'I(t > "2020-11-01 06:00Z") + I(t >= "2020-11-01 01:30") + I(t == u)'
    assert_terms(
        engine, table, tests, "factor(t)", "t", 'cut(t, "week")', "log(abs(t - u) + 1e-15)"
    )


def test_times_beyond_the_range_of_nanoseconds(engine):
    last = dt.datetime(9999, 12, 31, 23, 59, 59)
    table = table_of(t=[dt.datetime(1500, 1, 1, 12), dt.datetime(2020, 1, 1), last])
    assert_terms(engine, table, "factor(t)", 't + I(t < "9999-12-31 23:59:59")')


def test_durations_and_times_of_day(engine):
    waits = [dt.timedelta(hours=hours, microseconds=5) for hours in (-30, 0, 5, 48, 100)]
    clocks = [dt.time(9, 30), dt.time(9, 30, 0, 1), dt.time(0), dt.time(23, 59, 59, 999_999)]
    table = table_of(wait=[*waits, dt.timedelta(2), None], at=clocks)
    tests = 'wait + at + I(wait > 2) + I(at > "09:30") + I(wait > at)'
    assert_terms(engine, table, tests, "factor(wait) + factor(at)")


def test_sqlite_reads_each_spelling_of_a_time_and_no_stray_text(engines):
    engine, start = engines("sqlite"), dt.datetime(2020, 1, 2, 3, 4)
    table = table_of(t=[start + dt.timedelta(days) for days in range(3)], x=[1.0, 2, 3, 5])
    fit = gm.lm("y ~ factor(t) + x", table)
    seconds = int(start.replace(tzinfo=dt.UTC).timestamp())
    times = ["2020-01-02T03:04:00.000Z", "2020-01-02 04:04+01:00", "2020-01-02 03:04", seconds]
    engine.create({"t": "", "x": ""})
    rows = [*((time, "2") for time in times), ("soon", 2), (seconds, ""), (seconds, "NA")]
    engine.connection.executemany("INSERT INTO new_rows VALUES (?, ?)", rows)
    (expected,) = fit.predict({"t": [start], "x": [2.0]})
    assert_close(engine.run(engine.export(fit)), np.array([expected] * 4 + [np.nan] * 3))


@pytest.mark.parametrize("levels", [[1, 20], [1.0, 2.0, 2.5], [False, True]])
def test_a_categorical_may_be_stored_as_its_values(engine, levels):
    table = table_of(g=levels)
    frame = table.to_pandas().astype({"g": "category"})
    fit = gm.lm("y ~ g", frame)
    engine.load(table)
    assert_close(engine.run(engine.export(fit)), fit.predict(frame))


AWKWARD = [
    "it's",
    'say "a"',
    "back\\",
    "\\'; --",
    "100%s",
    "%",
    "{0}",
    "?",
    "$1",
    "a`b",
    "매출",
    " ",
]
AWKWARD += ["*", "^a.*$", "line\nbreak", "select", "s", "v", "v1", "s1", "true"]


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_levels_stay_text(engine, copies, dtype):
    levels = [level * (copy + 1) for copy in range(copies) for level in [*AWKWARD, "a", "A", "a "]]
    table = table_of(g=pl.Series([*levels, "", "a\0b", None], dtype=dtype))
    fit = quiet_lm("y ~ g", table)
    assert_predicts(engine, fit, table.remove(g="a\0b") if engine.name == "postgres" else table)


def test_names_stay_text(engine):
    random = np.random.default_rng(2)
    table = pl.DataFrame({name: random.normal(size=90) for name in ["y", "ab", *AWKWARD]})
    quoted = [
        name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") for name in AWKWARD
    ]
    assert_terms(engine, table, " + ".join(f"`{name}` + ns(`{name}`^2, 2)" for name in quoted))


@pytest.mark.parametrize("standard", ["on", "off"])
def test_postgres_text_survives_any_setting_and_a_drivers_parameters(engines, standard):
    engine, table = engines("postgres"), table_of(**{"5%s \\": AWKWARD})
    fit = quiet_lm("y ~ .", table)
    engine.load(table)
    with engine.connection.transaction():
        engine.connection.execute(f"SET LOCAL standard_conforming_strings = {standard}")
        query = f"SELECT {engine.export(fit)} + %s FROM new_rows {engine.order}"
        rows = engine.connection.execute(query, [0.0])
        assert_close(np.ravel(rows.fetchall()), fit.predict(table))


def test_either_unicode_form_of_a_level_is_found(engine):
    table = table_of(
        g=[normalize(form, g) for form in ("NFC", "NFD") for g in ("café", "매출", "e")]
    )
    assert_terms(engine, table, "g", 'I(g == "café")')


@pytest.mark.parametrize("name", ["duckdb", "sqlite"])
@pytest.mark.parametrize("count", [1, 40])
def test_a_columns_collation_does_not_merge_levels(engines, name, count):
    engine, table = engines(name), table_of(g=[f"{c}{k}" for c in "aAB" for k in range(count)])
    fit = quiet_lm("y ~ g", table)
    engine.create({"g": "TEXT COLLATE NOCASE"})
    engine.connection.executemany("INSERT INTO new_rows VALUES (?)", table.select("g").rows())
    assert_close(engine.run(engine.export(fit)), fit.predict(table))


@pytest.mark.parametrize("name", ["g", "^o.*$"])
def test_a_missing_column_is_an_error(engine, name):
    fit = gm.lm(f"y ~ `{name}`", {"y": [1, 2, 4], name: ["g", "h", "g"]})
    engine.load(table_of(other=[1]))
    code = engine.export(fit)
    errors = duckdb.BinderException, psycopg.errors.UndefinedColumn, sqlite3.OperationalError
    with pytest.raises((*errors, pl.exceptions.PolarsError)):
        engine.run(code)


@pytest.mark.parametrize(
    ("dialect", "names", "words"),
    [
        ("duckdb", ["x", "X"], "DuckDB takes the columns 'x' and 'X' for one"),
        ("sqlite", ["x", "X"], "SQLite takes the columns 'x' and 'X' for one"),
        ("postgres", ["x" * 63 + "a", "x" * 63 + "b"], "PostgreSQL takes the columns"),
        ("postgres", ["x", "a\0"], r"no way to name the column 'a\\x00'"),
    ],
)
def test_names_that_a_database_cannot_hold_are_refused(dialect, names, words):
    fit = gm.lm_fit(pd.DataFrame([[1, 2], [2, 1], [3, 5], [4, 4]], columns=names), [1, 3, 2, 5])
    with pytest.raises(gm.DataError, match=words):
        fit.to_sql(dialect)


def test_times_compared_with_a_column_of_text_are_refused():
    table = table_of(day=[dt.date(2020, 1, 1), dt.date(2020, 1, 2)], g=["2020-01-01", "never"])
    with pytest.raises(gm.DataError, match=r"compared with a column of text \(day, g\)"):
        gm.lm("y ~ I(factor(day) == g)", table).to_sql()


@pytest.mark.parametrize("intercept", [True, False])
def test_a_fit_of_arrays_reads_numbers_logicals_and_dates(engine, intercept):
    days = [dt.date(2020, 1, day) for day in (1, 5, 9)]
    table = table_of(x=pl.Series([0.35, 2, None], dtype=pl.Float32), on=[True, False], day=days)
    assert_predicts(engine, gm.lm_fit(table, "y", intercept=intercept), table)


def test_a_fit_of_an_unnamed_matrix_reads_its_coefficients_names(engine):
    table = table_of(x1=[1.0, 2, 4], x2=[3.0, 5]).select("x1", "x2", "y")
    fit = gm.lm_fit(table.drop("y").to_numpy(), table["y"])
    assert_predicts(engine, fit, table.drop("y"))
