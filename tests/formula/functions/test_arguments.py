import pytest

from formula.shorthand import assert_refused


@pytest.mark.parametrize(
    ("call", "marked", "words"),
    [
        ("log()", "log()", "needs its argument x"),
        ("sqrt(x, z)", "z", "One argument too many for sqrt(x)"),
        ("bs(x, d = 4)", "d = 4", "no argument d"),
        ("bs(x, df = 4, df = 5)", "df = 5", "given twice"),
        ("poly(x, 2.5)", "2.5", "whole number from 1 to 1,000"),
        ("poly(x, 1e9, raw = TRUE)", "1e9", "whole number from 1 to 1,000"),
        ("poly(x, z)", "z", "A constant is needed"),
        ("poly(x, 2:3)", "2:3", "one finite number"),
        ("poly(x, NA)", "NA", "none missing"),
        ("poly(x, 2, raw = 'yes')", "'yes'", "TRUE or FALSE"),
        ("pmin(x)", "pmin(x)", "2 or more"),
        ("pmin(x, z, na.rm = TRUE)", "na.rm = TRUE", "no named arguments"),
        ("ifelse(x > 1, 'a', z)", "z", "must be text too"),
    ],
)
def test_a_wrong_argument_is_pointed_at(call, marked, words):
    assert_refused(f"y ~ {call}", marked, words)
