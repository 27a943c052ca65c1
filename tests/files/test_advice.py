"""An error names the file, the cell and an option, and that option gives the right fit."""

import ast
import re

import pytest

import gramian as gm
from files.shops import write

Y = [2, 3, 7, 5, 11, 9, 14, 12]
SLOPE = 137 / 84
ROWS = [f"2024-01-0{x},{y},{x}" for x, y in enumerate(Y, 1)]


def advised(option, cell, call):
    with pytest.raises(gm.DataError) as raised:
        call()
    message = str(raised.value)
    assert "shops.csv" in message
    assert cell in message
    return {option: ast.literal_eval(re.search(rf"\b{option}=(\d+|\[.*?]|{{.*?}})", message)[1])}


@pytest.mark.parametrize("repeats", [1, 4000])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ day", "y ~ I(x + 1)"])
@pytest.mark.parametrize(
    ("below", "cell"),
    [
        (["", "Source: the tills"], "Source: the tills"),
        (["Total,63,36"], "Total"),
        (["TOTAL:,63,36", "", "© 2024"], "TOTAL:"),
        (["", "day,y,x", "2019-01-01,90,5"], "'"),
        ([" Yearly", "day,y,x,z", "2019,90,5,1"], "Yearly"),
    ],
    ids=["footer", "total", "total and footer", "same header", "second table"],
)
def test_nrows_leaves_out_what_is_below_the_table(path, below, cell, formula, repeats):
    write(path, ["Sales", "day,y,x", *ROWS * repeats, *below], encoding="cp1252")
    options = advised("nrows", cell, lambda: gm.lm(formula, path))
    assert options == {"nrows": 8 * repeats}
    assert gm.lm(formula, path, csv=options).coef.iloc[1] == pytest.approx(SLOPE)


@pytest.mark.parametrize("formula", ["y ~ factor(day)", "y ~ 1 | day", "y ~ day"])
def test_a_word_under_dates_does_not_make_them_levels(path, formula):
    write(path, ["y,day", *(f"{y},2024-01-0{y % 2 + 1}" for y in Y), "63,All"])
    assert advised("nrows", "'All'", lambda: gm.lm(formula, path)) == {"nrows": 8}


def test_a_total_may_be_declared_a_level(path):
    write(path, ["age,y", "18-24,1", "25-34,2", "Total,3", "18-24,2"])
    options = advised("types", "'Total'", lambda: gm.lm("y ~ 1", path))
    assert gm.lm("y ~ 1", path, csv=options).nobs == 4
    assert gm.lm("y ~ 1", write(path, ["firm,y", "Shell,1", "BP,2", "Total,3"])).nobs == 3


@pytest.mark.parametrize("repeats", [1, 4000])
@pytest.mark.parametrize(
    "call",
    [
        lambda path, csv: gm.lm("y ~ x", path, csv=csv).coef["x"],
        lambda path, csv: gm.lm("y ~ log(exp(x))", path, csv=csv).coef.iloc[1],
        lambda path, csv: gm.lm("y ~ I(0 * y + x)", path, csv=csv).coef.iloc[1],
        lambda path, csv: gm.lm_by("y ~ x", path, by="day", csv=csv).coef["x"].iloc[0],
        lambda path, csv: gm.lm("y ~ 0 + x", {"y": [137, 274, 0.1], "x": [84, 168, 0]}).predict(
            path, csv=csv
        )[0],
    ],
    ids=["predictor", "function", "arithmetic", "groups", "predict"],
)
def test_an_unknown_mark_for_missing(path, call, repeats):
    rows = [f"a,{y},{x}" for x, y in enumerate(Y, 1)]
    write(path, ["day,y,x", *rows * repeats, "a,3,***", "a,NA,1"])
    options = advised("extra_nullstr", "'***' in the column 'x'", lambda: call(path, None))
    assert call(path, options) == pytest.approx(SLOPE)


def test_marks_in_a_response_and_in_weights(path):
    write(path, ["y,w,v", "1,2,1", "x,2,1", "x,x,1", "x,1,1", "3,2,1"])
    with pytest.raises(ValueError, match=r"row 2 .*'x' in the column 'y'.*extra_nullstr"):
        gm.lm("y ~ 1", path)
    with pytest.raises(gm.DataError, match=r"row 3 .*'x' in the column 'w'.*extra_nullstr"):
        gm.lm("v ~ 1", path, weights="w")


@pytest.mark.parametrize("repeats", [2, 40_000])
def test_a_key_that_is_no_number(path, repeats):
    write(path, ["y,size", *["1,1", "2,2"] * repeats, "3,3+", "5,3+"])
    options = advised("types", "'3+'", lambda: gm.lm("y ~ size", path))
    assert gm.lm("y ~ factor(size)", path, csv=options).coef.tolist() == pytest.approx([1, 1, 3])
