"""A constant equals the stored value that it spells; and dates are a kind of their own."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from formula.frames import table
from formula.shorthand import cells, evaluated
from gramian.formula.binding import bind
from quiet import without_warnings

Y = [2.0, 3, 7, 5]


def bound(term, **columns):
    frame = table(y=Y, **columns)
    return bind(f"y ~ {term}", frame).predictors[0], frame


def flags(condition, **columns):
    """T or F for each row, or - where it is missing."""
    return "".join((cell or "-")[0] for cell in cells(*bound(f"I({condition})", **columns)))


_TEXT = pa.array(["0.10", "0.35", "0.70", None])
RATES = [
    *(_TEXT.cast(kind) for kind in (pa.float64(), pa.float32(), pa.decimal128(10, 2))),
    *(pl.Series(_TEXT).cast(kind) for kind in (pl.Float32, pl.Decimal(38, 20))),
    *(np.array([0.1, 0.35, 0.7, np.nan], kind) for kind in ("f4", "f2")),
    pd.array([0.1, 0.35, 0.7, None], "Float32"),
    [Decimal("0.10"), Decimal("0.35"), Decimal("0.7"), None],
]


@pytest.mark.parametrize("r", RATES)
def test_a_literal_equals_the_stored_value_that_it_spells(r):
    expected = {
        "r == 0.35": "FTF-",
        "r > 0.1": "FTT-",
        "0.7 <= r": "FFT-",
        "-r < -0.1": "FTT-",
        "r %in% c(0.1, 0.7)": "TFTF",
        "r %in% c(0.35, NA)": "FTFT",
        "factor(r) == 0.1": "TFF-",
    }
    assert {condition: flags(condition, r=r) for condition in expected} == expected
    assert cells(*bound("cut(r, c(0, 0.1, 0.35, 0.7), c('a', 'b', 'c'))", r=r)) == [*"abc", None]
    assert bound("factor(r)", r=r)[0].levels == ("0.1", "0.35", "0.7")
    assert bound('relevel(factor(r), "0.70")', r=r)[0].levels == ("0.7", "0.1", "0.35")
    assert cells(*bound("factor(r, c(0.7, 0.1))", r=r)) == ["0.1", None, "0.7", None]


@pytest.mark.parametrize("r", RATES)
def test_new_rows_may_store_the_column_in_another_type(r):
    fitted, _ = bound("I(r > 0.1)", r=RATES[1])
    assert cells(fitted, table(r=r)) == ["FALSE", "TRUE", "TRUE", None]


@pytest.mark.parametrize("r", [pd.Categorical(RATES[5]), RATES[2].dictionary_encode()])
def test_categories_are_named_by_the_decimals_that_they_spell(r):
    assert bound("r", r=r)[0].levels == ("0.1", "0.35", "0.7")


@pytest.mark.parametrize(
    "kind", [pa.int64(), pa.uint64(), pa.decimal128(38, 0), pa.decimal128(38, 9)]
)
def test_a_long_literal_keeps_its_digits(kind):
    k = pa.array([10**17, 10**17 + 1, 10**17 + 2, None]).cast(kind)
    assert flags("k == 100000000000000001", k=k) == "FTF-"
    assert flags("k > 1e17", k=k) == "FTT-"
    assert flags("k %in% c(-100000000000000001, 5, 100000000000000002, 1e30)", k=k) == "FFTF"
    assert bound("factor(k, 100000000000000001)", k=k)[0].levels == ("100000000000000001",)


@pytest.mark.parametrize("hold", [list, pa.array, lambda cells: pl.Series(pa.array(cells))])
def test_a_long_decimal_is_not_the_short_literal_that_it_rounds_to(hold):
    k = hold([*map(Decimal, ["0.09999999999999999999", "0.1", "0.10000000000000000001", "1"])])
    assert [flags(f"k {test} 0.1", k=k) for test in ("<", "==", ">")] == ["TFFF", "FTFF", "FFTT"]
    assert flags("k %in% c(0.1, 1)", k=k) == "FTFT"


_DAYS = pd.to_datetime(["2011-01-01", "2011-04-01", "2011-07-01", None])
DAYS = [
    *(_DAYS.to_numpy().astype(f"M8[{unit}]") for unit in ("M", "D", "s", "ns")),
    *(
        _DAYS.tz_localize(zone)
        for zone in ("Asia/Tokyo", "America/New_York", "dateutil/Asia/Tokyo")
    ),
    *(pa.array(_DAYS).cast(kind) for kind in (pa.date32(), pa.date64())),
    pl.Series(_DAYS).cast(pl.Date),
    pl.Series(_DAYS).dt.replace_time_zone("Europe/Paris"),
    pa.array(_DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=-5.5)))),
    _DAYS.to_period("Q"),
    [*_DAYS.date[:3], None],
    [*_DAYS.tz_localize("Asia/Tokyo")[:3].to_pydatetime(), None],
]


@pytest.mark.parametrize("d", DAYS)
def test_dates_compare_with_iso_text_and_are_named_by_it(d):
    expected = {
        "d == '2011-04-01'": "FTF-",
        "'2011-04-01' < d": "FFT-",
        "d > median(d)": "FFT-",
        "d >= as.Date('2011-04-01')": "FTT-",
        "d < '2011-04-01T00:00:00.000000001'": "TTF-",
        "d %in% c('2011-01-01', '2011-07-01')": "TFTF",
        "d - min(d) > 100": "FFT-",
        "d - '2011-01-01' > 100": "FFT-",
        "d + 7 > '2011-04-05'": "FTT-",
        "factor(d) == '2011-04-01 00:00'": "FTF-",
    }
    assert {condition: flags(condition, d=d) for condition in expected} == expected
    named = ["2011-01-01", "2011-04-01", "2011-07-01", None]
    assert cells(*bound("factor(d)", d=d)) == cells(*bound("cut(d, 'month')", d=d)) == named
    assert cells(*bound("factor(pmax(d, '2011-04-01'))", d=d)) == [named[1], *named[1:]]
    halves = "cut(d, c('2011-01-01', '2011-07-01', '2012-01-01'))"
    assert cells(*bound(halves, d=d)) == [named[0], named[0], *named[2:]]


def test_the_hour_that_comes_twice_has_two_levels():
    t = pd.date_range("2023-10-29 00:30", periods=4, freq="30min", tz="UTC").tz_convert(
        "Europe/Paris"
    )
    clocks = ["02:30:00", "02:00:00+01:00", "02:30:00+01:00", "03:00:00"]
    assert cells(*bound("factor(t)", t=t)) == [f"2023-10-29 {clock}" for clock in clocks]
    assert flags("t == '2023-10-29 02:30+01:00'", t=t) == "FFTF"


def test_the_time_between_two_dates_is_rounded_once():
    start = pd.to_datetime([1_700_000_000_123_456_789 + 7**i for i in (15, 16, 17, 18)])
    end = start + pd.to_timedelta(["1h", "1h", "1ns", None])
    assert_array_equal(
        evaluated(*bound("I(b - a)", a=start, b=end)).ravel(), [1 / 24, 1 / 24, 1 / 864e11, np.nan]
    )
    assert flags("b > a", a=start, b=end) == "TTT-"


def test_durations_and_times_of_day():
    w = pd.to_timedelta(["-90min", "0h", "36h", "2D"])
    assert bound("factor(w)", w=w)[0].levels == (
        "-01:30:00",
        "00:00:00",
        "1 day 12:00:00",
        "2 days",
    )
    assert (
        flags("w > 1.5", w=w) == flags("w > '36:00'", w=w) == flags("factor(w) == 2", w=w) == "FFFT"
    )
    assert (
        flags("t >= '9:30'", t=[datetime.time(9, minute) for minute in (0, 29, 30, 31)]) == "FFTT"
    )


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("I(d > 2011-05-15)", "A date is not a number"),
        ("I(d > y)", "Only one of d and y is a date"),
        ("cut(d, c(15000, 16000))", "A date is not a number"),
        ("I(d > '15/05/2011')", "is not a date. Write a date as ISO text"),
        ("I(d > '2011-02-30')", "is not a date"),
        ("cut(d, 'decade')", "one of 'day', 'week'"),
        ("I(d > as.Date(y))", "takes ISO text"),
    ],
)
def test_what_is_no_date_is_refused_beside_one(term, words):
    with pytest.raises(gm.FormulaError, match=words):
        bound(term, d=_DAYS)


ROWS = pd.DataFrame({"y": Y * 3, "d": pd.date_range("2011-01-01", periods=3).repeat(4)})
MODELS = {
    "slope": lambda rows: gm.lm("y ~ d", rows),
    "levels": lambda rows: gm.lm("y ~ factor(d)", rows),
    "effects": lambda rows: gm.lm("y ~ 1 | d", rows),
    "matrix": lambda rows: gm.lm_fit(rows[["d"]], rows.y),
    "groups": lambda rows: gm.lm_by("y ~ 1", rows, by="d"),
}


@pytest.mark.parametrize("model", MODELS)
def test_predict_does_not_mix_up_dates_numbers_and_zones(model, tmp_path):
    numbered = ROWS.assign(d=np.arange(12) // 4 + 14975)
    zoned = ROWS.assign(d=ROWS.d.dt.tz_localize("Asia/Tokyo"))
    for rows, new, words in [
        (ROWS, numbered, "was a date .* is numeric"),
        (numbered, ROWS, "was numeric .* is a date"),
        (ROWS.assign(d=ROWS.d - ROWS.d[0]), ROWS, "was a duration .* is a date"),
        (zoned, ROWS, "had the time zone Asia/Tokyo"),
    ]:
        fit = MODELS[model](rows)
        if model != "groups":
            fit.save(tmp_path / "model.json")
            fit = gm.load(tmp_path / "model.json")
        with pytest.raises(gm.DataError, match=words):
            fit.predict(new[["d"]])
        assert np.isnan(fit.predict({"d": [None]})).all()
    elsewhere = pl.from_pandas(zoned[["d"]]).cast(pl.Datetime("ms", "America/Lima"))
    assert_allclose(fit.predict(elsewhere), 4.25)


def test_results_show_dates_as_dates():
    assert gm.fixed_effects(gm.lm("y ~ 1 | d", ROWS))["d"].index.tolist() == ROWS.d[::4].tolist()
    assert gm.lm("y ~ d", ROWS).augment().d.tolist() == ROWS.d.tolist()
    assert "2011-01-02" in str(gm.cross_validate(gm.lm("y ~ 1", ROWS), folds="d").folds)


@pytest.mark.parametrize(
    "term", ["I(d > '2011-01-01')", "I(d - e > 0)", "I(d > e)", "cut(d, 'day')"]
)
def test_a_batch_may_have_no_dates(term, tmp_path):
    rows = ROWS.assign(e=ROWS.d[0], y=np.sin(np.arange(12)))
    blank = (
        {"y": [1.0], "d": rows.d[:1], "e": [None]} if "e" in term[3:] else {"y": [1.0], "d": [None]}
    )
    fit = gm.lm(f"y ~ {term}", [blank, rows[:5], rows[5:]])
    pd.testing.assert_series_equal(fit.coef, gm.lm(f"y ~ {term}", rows).coef)
    fit.save(tmp_path / "model.json")
    assert_allclose(gm.load(tmp_path / "model.json").predict(rows), fit.fitted[1:])


def test_batches_must_agree_on_the_zone():
    with pytest.raises(gm.DataError, match="one zone throughout"), without_warnings():
        gm.lm("y ~ factor(d)", [ROWS, ROWS.assign(d=ROWS.d.dt.tz_localize("Asia/Tokyo"))])
