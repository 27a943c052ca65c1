import numpy as np
import pytest
from numpy.testing import assert_allclose

from formula.frames import example, table
from formula.shorthand import assert_refused, evaluated, values, variable
from gramian.errors import DataError, FormulaError, GramianWarning
from gramian.formula.binding import bind


def predictions_at_2_and_9(expression):
    model = bind(f"y ~ {expression}", example())

    def design(frame):
        return np.column_stack([np.ones(frame.rows), evaluated(model.predictors[0], frame)])

    coef = np.linalg.lstsq(design(example()), evaluated(model.response, example()))[0]
    return (design(table(x=[2, 9])) @ coef).ravel()


def test_poly_is_frozen_at_the_fit():
    assert predictions_at_2_and_9("poly(x, 2)") == pytest.approx([3.7202381, 14.053571], rel=1e-7)


def test_bs_is_frozen_at_the_fit_and_warns_beyond_its_boundary_knots():
    with pytest.warns(GramianWarning, match=r"bs\(x, df = 4\).* boundary knots, 1 and 8"):
        predictions = predictions_at_2_and_9("bs(x, df=4)")
    assert predictions == pytest.approx([3.9111039, 8.833274], rel=1e-7)


def test_poly_keeps_its_digits_far_from_zero():
    x = [0, 1, 3, 4, 9, 10, 17, None]  # The mean is no binary fraction.
    assert_allclose(values("poly(x + 1e9, 5)", x=x), values("poly(x, 5)", x=x), rtol=0, atol=1e-14)


def test_poly_stays_orthonormal_at_a_high_degree():
    skewed = np.random.default_rng(0).exponential(size=2000).tolist()
    frame = table(y=skewed, x=skewed)
    columns = evaluated(bind("y ~ poly(x, 12)", frame).predictors[0], frame)
    assert_allclose(columns.T @ columns, np.eye(12), rtol=0, atol=1e-12)


def test_poly_finds_distinct_values_late_in_a_sorted_column():
    x = [0] * 5000 + [1, 2]
    assert bind("y ~ poly(x, 2)", table(y=x, x=x)).predictors[0].suffixes == ("1", "2")


def test_knots_tied_with_the_upper_boundary_give_empty_columns_as_in_r():
    columns = values("bs(x, df = 5)", x=[3, 3, 3, 3, 3, 3, 2, 0])
    in_r = [[0, 0, 1, 0, 0], [2 / 9, 4 / 9, 8 / 27, 0, 0], [0, 0, 0, 0, 0]]
    assert_allclose(columns[5:], in_r, rtol=0, atol=1e-15)


def test_too_few_degrees_of_freedom_are_raised_with_a_warning():
    with pytest.warns(GramianWarning, match="raised to 3"):
        assert variable("bs(x, df = 2)").suffixes == ("1", "2", "3")


@pytest.mark.parametrize(
    ("call", "marked", "words", "error"),
    [
        ("poly(z, 7)", "poly(z, 7)", "more than 7 distinct values", DataError),
        ("poly(x, z, degree = 2)", "poly(x, z, degree = 2)", "one variable", FormulaError),
        ("I(2 * poly(x, 2))", "poly(x, 2)", "not part of an expression", FormulaError),
        ("bs(0 * x)", "bs(0 * x)", "values that differ", DataError),
        ("bs(x, degree = 21)", "21", "at most 20", FormulaError),
        ("bs(x, knots = c(4, 10))", "c(4, 10)", "boundary knots, 1 and 8", DataError),
        ("ns(x, Boundary.knots = c(2, 2))", "c(2, 2)", "two different", FormulaError),
        ("ns(x, 3, Bound = 20:21)", "ns(x, 3, Bound = 20:21)", "No value lies", DataError),
    ],
)
def test_a_basis_that_cannot_be_built_is_refused(call, marked, words, error):
    assert_refused(f"y ~ {call}", marked, words, error)
