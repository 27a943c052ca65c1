import pandas as pd
import pytest

from formula.frames import example
from formula.shorthand import term_labels, variable
from gramian.errors import DataError, GramianWarning
from gramian.formula.binding import bind

STRAY = ["1", "2", "3", "?", "5", "6", None, "8"]


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        (STRAY, "row 3 holds '?'"),
        (["1", "2", "1,5", "2", "3", "4", "5", "6"], "row 2 holds '1,5'"),
        (["$1,200.50"] * 4 + ["5 %"] * 4, "row 0 holds '$1,200.50'"),
        (["02134"] * 5 + ["a", "b", "c"], "row 5 holds 'a'"),
        (list("12345678"), "row 0 holds '1'"),
    ],
)
def test_text_that_is_mostly_numbers_is_refused_with_a_cell_and_the_cure(column, shown):
    with pytest.raises(DataError, match=r"Convert .* or write factor\(t\)") as caught:
        variable("t", t=column)
    assert shown in str(caught.value)


@pytest.mark.parametrize("formula", ["t ~ x", "y ~ log(t)"])
def test_the_stray_cell_is_shown_where_a_number_is_needed(formula):
    with pytest.raises(DataError, match=r"row 3 holds '\?'\. Convert the column to numbers\.$"):
        bind(formula, example(t=STRAY))


@pytest.mark.parametrize("expression", ["factor(t)", "C(t)", "relevel(t, '1')"])
def test_asking_for_a_factor_settles_it(expression):
    assert variable(expression, t=STRAY).levels == ("1", "2", "3", "5", "6", "8", "?")


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(list("12121212"), ["1", "2"]),
        ["1", "2", "3", "none", "none", "none", "none", "none"],
        ["2024-01", "2024-02", "1-5", "6-10", "1.2.3", "3rd", "nan", "inf"],
    ],
)
def test_other_columns_are_factors(column):
    assert term_labels("y ~ t", t=column) == ["t"]


def test_a_removed_column_is_not_checked():
    assert term_labels("y ~ . - t - u", t=STRAY, u=["a", "A"] * 4) == ["x", "z", "g"]


@pytest.mark.parametrize(
    ("pair", "named"),
    [
        (["Paris", "paris"], "'Paris' and 'paris'"),
        (["é ", "é"], "'é' and 'é '"),
        (["caf\u00e9", "cafe\u0301"], r"'cafe\u0301' and 'caf\xe9'"),
    ],
)
def test_lookalike_levels_are_named_once_and_kept_apart(pair, named):
    with pytest.warns(GramianWarning) as caught:
        model = bind("y ~ t + C(t, sum):x", example(t=[*pair, "other", "other"] * 2))
    (warning,) = caught
    assert named in str(warning.message)
    assert len(model.predictors[0].levels) == 3


def test_a_lookalike_level_with_no_rows_is_no_concern():
    assert variable("t", t=pd.Categorical(["a", "b"] * 4, ["a", "A", "b"])).levels == (
        "a",
        "A",
        "b",
    )
