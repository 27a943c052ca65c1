import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyarrow import csv

import gramian as gm

PREDICT = ("predict", "m.json", "new.csv")


@pytest.fixture
def fit(stores):
    fit = gm.lm("y ~ x + g", stores, weights="w")
    fit.save("m.json")
    return fit


def frame_of(outcome):
    assert (outcome.status, outcome.err) == (0, "")
    return csv.read_csv(io.BytesIO(outcome.out.encode())).to_pandas()


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ bs(x, df=4) + offset(w)", "y ~ x | firm^g"])
def test_a_row_for_each_row(gramian, stores, formula):
    fit = gm.lm(formula, stores)
    fit.save("m.json")
    new = stores[~np.isnan(fit.fitted) | stores.x.isna()]
    new.drop(columns="y").to_csv("new.csv", index=False)
    found = frame_of(gramian(*PREDICT))
    assert found.columns.tolist() == ["fit"]
    np.testing.assert_array_equal(found.fit, fit.predict(new))


def test_an_unseen_level_may_be_nan(gramian, stores, fit):
    new = stores.head(3).assign(x=1.0, g=["new", *stores.g.dropna()[:2]])
    new.to_csv("new.csv", index=False)
    assert gramian(*PREDICT).status != 0
    found = frame_of(gramian(*PREDICT, "--unseen", "nan"))
    np.testing.assert_array_equal(found.fit, [np.nan, *fit.predict(new[1:])])


def test_a_model_of_arrays_finds_its_columns_by_name(gramian, stores):
    fit = gm.lm_fit(stores[["w", "x"]], stores.y)
    fit.save("m.json")
    found = frame_of(gramian("predict", "m.json", "stores.csv"))
    np.testing.assert_array_equal(found.fit, fit.predict(stores))


def test_intervals_from_parquet_to_parquet(gramian, stores, fit):
    stores.to_parquet("new.parquet")
    words = ["--interval", "prediction", "--level", "0.8", "--keep", "firm", "-o", "out.parquet"]
    assert gramian("predict", "m.json", "new.parquet", *words) == (0, "", "")
    expected = stores[["firm"]].join(fit.predict(stores, "prediction", 0.8))
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), expected, check_exact=True)


def test_levels_that_look_like_numbers_and_an_empty_row(gramian, fit):
    Path("new.csv").write_text("x,g\n1,1\n,\n2,2\n")
    expected = fit.predict({"x": [1, np.nan, 2], "g": ["1", None, "2"]})
    np.testing.assert_array_equal(frame_of(gramian(*PREDICT)).fit, expected)


@pytest.mark.parametrize(("name", "read"), [("o.csv", pd.read_csv), ("o.parquet", pd.read_parquet)])
def test_no_rows_give_just_the_header(gramian, fit, name, read):
    Path("new.csv").write_text("x,g\n")
    assert gramian(*PREDICT, "--keep", "g", "-o", name).status == 0
    assert read(name).to_dict("list") == {"g": [], "fit": []}


def test_kept_text_stays_text_in_a_spreadsheet(gramian, fit):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "+a", "007", "-1.5", "a,b"]
    pd.DataFrame({"=id": cells, "x": -1.0, "g": "x"}).to_csv("new.csv", index=False)
    found = frame_of(gramian(*PREDICT, "--keep", "=id", "--keep", "x"))
    assert found["'=id"].tolist() == ["'=1+1", "'@SUM(A1)", "'-2+3", "'+a", "007", "-1.5", "a,b"]
    assert found.x.tolist() == [-1] * 7


def test_a_late_error_names_its_row_and_leaves_the_old_output(gramian, fit):
    Path("new.csv").write_text("x,g\n" + "1,x\n" * 140_000 + "1,new\n")
    Path("out.csv").write_text("old")
    gramian(*PREDICT, "-o", "out.csv").fails(1, "'new' in row 140000")
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["m.json", "new.csv", "out.csv", "stores.csv"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["predict", "stores.csv", "m.json"], 1, "not a model"),
        (["predict", "absent.json", "new.csv"], 1, "absent.json: No such file"),
        ([*PREDICT, "--interval", "prediction"], 1, "no column 'w'"),
        ([*PREDICT, "--level", "0.9"], 2, "needs --interval"),
        ([*PREDICT, "--interval", "confidence", "--level", "95"], 2, "between 0 and 1"),
        ([*PREDICT, "--keep", "fit"], 2, "name of a result"),
        ([*PREDICT, "-o", "out.xlsx"], 2, ".csv or .parquet"),
        ([*PREDICT, "-o", "link.csv"], 2, "is an input"),
    ],
    ids=str,
)
def test_errors(gramian, fit, words, status, message):
    Path("new.csv").write_text("x,g\n1,x\n")
    os.link("new.csv", "link.csv")
    gramian(*words).fails(status, message)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("formula", ["y ~ t", "y ~ factor(t)", "y ~ I(t > '2024-01-02') | firm"])
def test_dates_are_read_back_as_the_fit_had_them(gramian, stores, formula, zone):
    stores["t"] = pd.date_range("2024-01-01", periods=4, tz=zone).repeat(30)
    fit = gm.lm(formula, stores)
    fit.save("m.json")
    stores.to_csv("new.csv", index=False)
    np.testing.assert_allclose(frame_of(gramian(*PREDICT)).fit, fit.fitted)


def test_times_without_an_offset_are_not_taken_for_utc(gramian, stores):
    stores["t"] = pd.date_range("2024-01-01", periods=4).repeat(30)
    gm.lm("y ~ t", stores.assign(t=stores.t.dt.tz_localize("Asia/Tokyo"))).save("m.json")
    stores.to_csv("new.csv", index=False)
    gramian(*PREDICT).fails(1, "has no time zone")


@pytest.mark.parametrize(("name", "read"), [("o.csv", pd.read_csv), ("o.parquet", pd.read_parquet)])
@pytest.mark.parametrize("formula", ["y ~ x + g + factor(firm)", "y ~ x + g | firm"])
def test_kept_keys_are_copied_unchanged(gramian, stores, formula, name, read):
    (fit := gm.lm(formula, stores)).save("m.json")
    Path("new.csv").write_text("New rows\nid;Firm;g;X\n1.204;007;NA;1,5\nNA;1E0;x;2\n")
    keep = [f"--keep={column}" for column in ("id", "firm", "g", "x")]
    assert gramian(*PREDICT, *keep, "-o", name).status == 0
    as_written = {"dtype": dict.fromkeys(["id", "firm"], str), "na_filter": False}
    found = read(name, **(as_written if name == "o.csv" else {}))
    assert found.iloc[:, :4].to_dict("list") == {
        "id": ["1.204", "NA"],
        "firm": ["007", "1E0"],
        "g": ["NA", "x"],
        "x": [1.5, 2],
    }
    assert float(found.fit[1]) == fit.predict({"x": [2], "g": ["x"], "firm": [1]})[0]


def test_a_kept_column_may_be_given_a_type(gramian, fit):
    Path("new.csv").write_text("x,g,y\n1,x,2.50\n")
    assert gramian(*PREDICT, "--keep=y", "--csv=types=y:number", "-o", "o.parquet").status == 0
    assert pd.read_parquet("o.parquet").y.tolist() == [2.5]


def test_a_sheet_by_name(gramian, stores, fit):
    with pd.ExcelWriter("new.xlsx") as book:
        for sheet, rows in (("all", stores), ("2024", stores[:3])):
            rows.to_excel(book, sheet_name=sheet)
    found = frame_of(gramian("predict", "m.json", "new.xlsx", "--csv=sheet=2024", "--keep=g"))
    np.testing.assert_allclose(found.fit, fit.predict(stores[:3]), rtol=1e-12)
