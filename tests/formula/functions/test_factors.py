import pandas as pd
import pytest

from formula.frames import example, table
from formula.shorthand import assert_refused, cells, variable
from gramian.errors import DataError, FormulaError, GramianWarning


@pytest.mark.parametrize(
    ("expression", "levels_in_r"),
    [
        ("cut(x, 3)", ("(0.993,3.33]", "(3.33,5.67]", "(5.67,8.01]")),
        ("cut(0 * x + 2, 3)", ("(1.998,1.999]", "(1.999,2.001]", "(2.001,2.002]")),
        ("cut(x, c(-Inf, 3, 9))", ("(-Inf,3]", "(3,9]")),
        ("cut(x, c(1, 4, 8), include.lowest = TRUE)", ("[1,4]", "(4,8]")),
        ("cut(x, c(0, 1, 1 + 1e-14, 9))", ("Range_1", "Range_2", "Range_3")),
    ],
)
def test_cut_labels_its_intervals_as_r_does(expression, levels_in_r):
    assert variable(expression).levels == levels_in_r


def test_cut_keeps_its_breaks_and_warns_of_a_value_outside_them():
    with pytest.warns(GramianWarning, match="none of the intervals"):
        new = cells(variable("cut(x, 3)"), table(x=[4, 9, None]))
    assert new == ["(3.33,5.67]", None, None]


def test_numbers_that_print_alike_are_one_level():
    x = [0.3, 0.1 + 0.2, 10, 2] * 2
    assert variable("factor(x)", x=x).levels == ("0.3", "2", "10")
    assert variable("factor(x)", x=x).codes(example(x=x)).tolist() == [0, 0, 2, 1] * 2


def test_a_categorical_of_numbers_is_compared_by_label():
    k = pd.Categorical([4.0, 6.0] * 4, [6.0, 4.0])
    assert variable("k", k=k).levels == ("6", "4")
    assert cells(variable("I(k == 4)", k=k), example(k=k))[:2] == ["TRUE", "FALSE"]


@pytest.mark.parametrize(
    ("expression", "levels", "contrast"),
    [
        ("C(g, Sum)", "abc", "sum"),
        ("C(g, Sum())", "abc", "sum"),
        ("C(g, Treatment)", "abc", "treatment"),
        ("C(g, Treatment('c'))", "cab", "treatment"),
        ("C(g, Treatment(reference='b'))", "bac", "treatment"),
        ("C(z, Treatment(3))", "3124569", "treatment"),
    ],
)
def test_the_contrasts_that_python_users_type_work(expression, levels, contrast):
    factor = variable(expression)
    assert (factor.levels, factor.contrast) == (tuple(levels), contrast)


@pytest.mark.parametrize(
    ("call", "marked", "words", "error"),
    [
        ("relevel(g, ref = 'B')", "'B'", "no level 'B'. Did you mean 'b'?", DataError),
        ("relevel(g, ref = 'q')", "'q'", "Its levels are 'a', 'b', 'c'.", DataError),
        ("relevel(g, c('a', 'b'))", "c('a', 'b')", "only one", FormulaError),
        ("relevel(factor(z), ref = 9)", "9", "a position, from 1 to 7", FormulaError),
        ("relevel(z, ref = 3)", "z", "factor(z)", FormulaError),
        ("C(g, helmert)", "helmert", "treatment and sum", FormulaError),
        ("factor(g, c('a', 'a'))", "c('a', 'a')", "listed twice", FormulaError),
        ("factor(g, c('a', NA))", "c('a', NA)", "cannot be a level", FormulaError),
        ("factor(g, labels = 1:2)", "1:2", "each of 3 levels", FormulaError),
        ("cut(x, 1)", "1", "from 2", FormulaError),
        ("cut(x, c(1, 1, 9))", "c(1, 1, 9)", "not all different", DataError),
    ],
)
def test_a_factor_that_cannot_be_built_is_refused(call, marked, words, error):
    assert_refused(f"y ~ {call}", marked, words, error)
