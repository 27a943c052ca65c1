import string

import pytest

from formula.frames import example, table
from formula.shorthand import assert_refused, term_labels
from gramian.errors import FormulaError, GramianWarning
from gramian.formula.binding import bind

LETTERS = string.ascii_lowercase
NUMBERED = [f"x{number}" for number in range(5000)]


def test_five_thousand_terms_keep_their_order():
    frame = table(**{name: [1] for name in ["y", *reversed(NUMBERED)]})
    model = bind("y ~ " + " + ".join(NUMBERED), frame)
    assert [term.label for term in model.terms] == NUMBERED


@pytest.mark.parametrize(
    ("right", "words"),
    [
        (f"({'+'.join(LETTERS)})^20", "more than 20,000 terms"),
        ("*".join(LETTERS), "more than 20,000 terms"),
        (f"({'+'.join(NUMBERED)})^2", "too many interactions"),
        ("/".join(NUMBERED), "at most 32 variables"),
    ],
    ids=["power", "product", "square", "nesting"],
)
def test_an_absurd_expansion_is_refused(right, words):
    with pytest.raises(FormulaError, match=words):
        bind(f"y ~ {right}", example())


def test_a_power_stops_once_nothing_is_left_to_cross():
    assert term_labels("y ~ (x + z)^1e15") == ["x", "z", "x:z"]


@pytest.mark.parametrize("power", ["x^2", "x**2"])
def test_a_square_outside_i_is_the_variable_and_warns_on_every_bind(power):
    for _ in range(2):
        with pytest.warns(GramianWarning, match=r"write I\(x\^2\)"):
            assert term_labels(f"y ~ x + {power}") == ["x"]


def test_the_response_is_dropped_from_the_right_side():
    with pytest.warns(GramianWarning, match="response y is also on the right side"):
        assert term_labels("y ~ y + x") == ["x"]


def test_the_response_stays_in_an_interaction_as_in_r():
    with pytest.warns(GramianWarning, match="response y is also in an interaction"):
        assert term_labels("y ~ x + x:y") == ["x", "y:x"]


@pytest.mark.parametrize(
    ("formula", "marked", "words"),
    [
        ("y ~ 2*x", "2", "inside I()"),
        ("y ~ 1/x", "/", "inside I()"),
        ("y ~ x:-z", ":", "a term on each side"),
        ("y ~ x^0.5", "0.5", "I(x^0.5)"),
        ("y ~ x^z", "z", "I(x^z)"),
        ("y ~ 'x'", "'x'", "backquotes"),
        ("y ~ x*offset(z)", "offset(z)", "interaction"),
        ("y ~ x - offset(z)", "offset(z)", "cannot be removed"),
        ("y ~ (x | g)", "|", "Fixed effects"),
        ("y ~ x + (1 | g)", "|", "Fixed effects"),
    ],
)
def test_what_is_no_term_is_refused(formula, marked, words):
    assert_refused(formula, marked, words)
