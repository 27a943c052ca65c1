import pytest

from formula.frames import table
from formula.shorthand import assert_refused, evaluated, values, variable
from gramian.errors import DataError


def test_constants_are_frozen_at_the_fit():
    assert evaluated(variable("I(x - mean(x))"), table(x=[2, 9])).ravel().tolist() == [-2.5, 4.5]


def test_a_constant_comes_from_every_row_where_its_own_column_is_present():
    centered = values("I(x - mean(z))", z=[1, None, 3, 3, 3, 3, 3, 5], x=[10] + [None] * 7)
    assert centered[0] == 7


def test_scale_keeps_its_digits_far_from_zero():
    assert values("scale(x + 1.7e9)") == pytest.approx(values("scale(x)"), rel=1e-15)


@pytest.mark.parametrize(
    ("expression", "column", "words"),
    [
        ("scale(x)", [0.1] * 7 + [None], "spread is zero"),
        ("I(z / sd(x))", [1] + [None] * 7, "undefined for these values"),
        ("I(z - mean(x))", [None] * 8, "no values to learn from"),
    ],
)
def test_a_constant_that_does_not_exist_is_refused(expression, column, words):
    with pytest.raises(DataError, match=words):
        variable(expression, x=column)


def test_options_that_cannot_be_honoured_are_refused():
    assert_refused("y ~ I(x - mean(x, na.rm = FALSE))", "FALSE", "always left out")
    assert_refused("y ~ I(x > quantile(x, 90))", "90", "between 0 and 1")
    assert_refused("y ~ I(x - mean(2))", "mean(2)", "needs a column")
