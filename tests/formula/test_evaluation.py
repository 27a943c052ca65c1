import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gramian as gm
from formula.frames import EXAMPLE, example, table
from formula.shorthand import cells, evaluated, values, variable
from gramian.errors import DataError

NAN = math.nan
SIGNED = [1, 2, None, 0, -1, 3, 4, 5]


def fit(right, **columns):
    return gm.lm(f"y ~ {right}", EXAMPLE | columns)


@pytest.mark.parametrize(
    ("expression", "row"),
    [
        ("log(x)", 3),
        ("sqrt(x)", 4),
        ("I(1/x)", 3),
        ("I(x/x)", 3),
        ("I(z %% x)", 3),
        ("exp(1000 * x)", 0),
        ("ifelse(sqrt(x) > 1, 1, 0)", 4),
        ("poly(1e200 * x, 2, raw = TRUE)", 0),
    ],
)
def test_a_value_that_the_formula_makes_undefined_names_the_term_and_the_row(expression, row):
    with pytest.raises(DataError) as caught:
        fit(expression, x=SIGNED)
    assert f"is infinite or undefined in row {row}, where" in str(caught.value)
    assert str(caught.value).startswith(variable(expression, x=SIGNED).label)


def test_the_row_counts_from_the_top_of_the_table_and_its_inputs_are_shown():
    made = variable("I(log(x) * (g == 'b'))", x=SIGNED)
    with pytest.raises(DataError, match=r"in row 4, where x is -1, g is 'b'\.$"):
        made.check(example(x=SIGNED), 4, 6)


def test_an_undefined_value_is_evaluated_as_infinite_and_a_missing_one_as_nan():
    assert_array_equal(values("sqrt(x)", x=SIGNED)[2:5], [NAN, 0, math.inf])


@pytest.mark.parametrize("term", ["log(x)", "poly(log(x), 2, raw = TRUE)"])
def test_an_undefined_value_in_a_row_that_is_dropped_anyway_does_no_harm(term):
    assert fit(f"{term} + z", x=SIGNED, z=[3, 1, 4, None, None, 9, 2, 6]).nobs == 5


def test_a_basis_that_overflows_in_a_row_that_is_dropped_anyway_does_no_harm():
    x, y = [1e200, *EXAMPLE["x"][1:]], [None, *EXAMPLE["y"][1:]]
    assert fit("poly(x, 2, raw = TRUE)", x=x, y=y).nobs == 7


@pytest.mark.parametrize(
    "expression",
    ["I(sqrt(x) > 1)", "factor(sqrt(x))", "cut(sqrt(x), c(-1, 1, 9))", "I(sqrt(x) > 1 | x > 9)"],
)
def test_an_undefined_value_is_not_a_missing_level(expression):
    with pytest.raises(DataError, match="undefined in row 3, where x is -4"):
        variable(expression).codes(table(x=[1, None, 4, -4]))


def test_nothing_is_learnt_from_an_undefined_value():
    with pytest.raises(DataError, match=r"mean\(log\(x\)\) is infinite or undefined in row 3"):
        variable("I(z - mean(log(x)))", x=SIGNED)


def test_an_infinite_input_is_refused():
    with pytest.raises(DataError, match="row 7, where x is Inf"):
        fit("I(2 * x)", x=[1] * 7 + [math.inf])


def test_an_undefined_value_that_is_not_chosen_does_no_harm():
    assert_array_equal(values("ifelse(x > 0, log2(x), 0)", x=SIGNED)[:5], [0, 1, NAN, 0, 0])


def test_a_missing_input_in_the_other_branch_does_not_excuse_an_undefined_value():
    with pytest.raises(DataError, match="row 4, where x is -1, z is missing"):
        fit("ifelse(x < 9, sqrt(x), z)", x=SIGNED, z=[1, 1, 1, 1, None, 1, 1, 1])


def test_logic_has_three_values_as_in_r():
    a = [True, True, False, False, None, None, None, True]
    b = [True, None, True, None, True, False, None, False]
    assert_array_equal(values("as.numeric(a & b)", a=a, b=b), [1, NAN, 0, 0, NAN, 0, NAN, 0])
    assert_array_equal(values("as.numeric(a | b)", a=a, b=b), [1, 1, 1, NAN, 1, NAN, NAN, 1])
    assert_array_equal(values("as.numeric(!a)", a=a), [0, 0, 1, 1, NAN, NAN, NAN, 0])


def test_batches_give_the_same_bits_as_the_whole():
    for expression in ["ifelse(g == 'b', x, z^2)", "poly(x, 3)", "ns(x, 3)", "scale(z)"]:
        numeric = variable(expression)
        batches = [numeric.evaluate(example(), start, start + 3) for start in (0, 3, 6)]
        assert_array_equal(np.hstack(batches).T, evaluated(numeric, example()))


def test_a_comparison_with_text_takes_any_new_level():
    assert cells(variable("I(g == 'b')"), table(g=["new", "b", None])) == ["FALSE", "TRUE", None]


def test_a_column_that_a_new_table_lacks_gets_the_nearest_names():
    with pytest.raises(DataError, match=r"needs the column x, .* Did you mean X\?"):
        evaluated(variable("log(x)"), table(X=[1]))


def test_a_column_may_not_change_its_kind():
    with pytest.raises(DataError, match=r"x was numeric when .* is text or categorical"):
        evaluated(variable("x"), table(x=["1", None]))
    with pytest.raises(DataError, match=r"g was text or categorical when .* is logical"):
        variable("g").codes(table(g=[True]))


def test_a_column_with_no_values_is_missing_whatever_its_kind():
    assert cells(variable("g"), table(g=[None, None])) == [None, None]
    flagged = variable("I(2 * flag)", flag=[True] * 8)
    assert_array_equal(evaluated(flagged, table(flag=[None])), [[NAN]])
