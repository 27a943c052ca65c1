import pandas as pd
import pytest

from formula.frames import example, table
from formula.shorthand import cells, variable
from gramian.errors import DataError


@pytest.mark.parametrize(
    ("expression", "column"), [("x", "x"), ("I(x)", "x"), ("log(x)", None), ("poly(x, 1)", None)]
)
def test_only_an_untouched_column_can_be_read_in_place(expression, column):
    assert variable(expression).column == column
    assert variable(expression).column_in(table(x=[1])) == column


def test_a_column_that_is_gone_or_has_changed_kind_cannot_be_read_in_place():
    assert variable("x").column_in(table(z=[1])) is None
    assert variable("x").column_in(table(x=["1"])) is None


@pytest.mark.parametrize(
    ("expression", "name"),
    [("g", "g"), ("factor(g)", "g"), ("C(g, sum)", "g"), ("factor(z)", "z"), ("flag", "flag")],
)
def test_a_columns_own_codes_are_not_copied(expression, name):
    flag = [True, False] * 4
    frame = example(flag=flag)
    assert variable(expression, flag=flag).codes(frame) is frame.categories(name).codes


def test_levels_are_matched_by_value():
    new = table(g=pd.Categorical(["c", "a", None], ["c", "never used", "a"]))
    assert variable("g").codes(new).tolist() == [2, 0, -1]


def test_a_logical_column_of_one_value_keeps_its_meaning():
    assert cells(variable("flag", flag=[True, False] * 4), table(flag=[True])) == ["TRUE"]


@pytest.mark.parametrize(
    ("expression", "level"),
    [
        ("g", "d"),
        ("factor(z)", "7"),
        ("factor(z / 2)", "3.5"),
        ("factor(g, labels = 1:3)", "d"),
        ("ifelse(z == 7, 'seven', g)", "seven"),
    ],
)
def test_an_unseen_level_names_the_factor_and_the_level(expression, level):
    factor = variable(expression)
    with pytest.raises(DataError) as caught:
        factor.codes(table(g=["a", "d"], z=[1, 7]))
    assert f"The factor {factor.label} has the level '{level}' in row 1" in str(caught.value)


def test_a_level_that_the_fit_dropped_is_unseen():
    fitted = variable("g").keeping([1, 2])
    assert fitted.codes(table(g=["c", "b"])).tolist() == [1, 0]
    with pytest.raises(DataError, match=r"level 'a' in row 0.* Its levels are 'b', 'c'\."):
        fitted.codes(table(g=["a"]))
