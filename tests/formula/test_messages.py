import pytest

from formula.frames import example
from formula.shorthand import assert_refused
from gramian.errors import FormulaError
from gramian.formula.binding import bind


def message_of(formula, **columns):
    with pytest.raises(FormulaError) as caught:
        bind(formula, example(**columns))
    return str(caught.value)


def test_a_misspelt_column_gets_the_nearest_names():
    assert message_of("y ~ x + log(prize)", Price=[1] * 8, **{"prize 2": [1] * 8}) == (
        "The table has no column prize. Did you mean `prize 2` or Price?\n"
        "  y ~ x + log(prize)\n"
        "              ^^^^^"
    )


def test_a_name_in_the_wrong_case_is_found():
    assert_refused("y ~ X", "X", "Did you mean x?")


def test_a_misspelt_function_or_argument_gets_the_nearest_names():
    assert_refused("y ~ sqr(x)", "sqr", "Did you mean sqrt")
    assert_refused("y ~ poly(x, degre_=2)", "degre_=2", "Did you mean degree?")


def test_the_carets_allow_for_wide_characters():
    assert message_of("매출 ~ 가격", 매출=[1] * 8).endswith("\n  매출 ~ 가격\n         ^^^^")


def test_only_the_stretch_near_the_error_is_shown():
    formula = "y ~ " + "x +\n" * 500 + "wrong" + " + z" * 500
    assert len(message_of(formula)) < 200
    assert_refused(formula, "wrong", "no column")
