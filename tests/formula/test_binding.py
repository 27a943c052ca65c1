import dataclasses
import json
import pickle

import numpy as np
import pytest

from formula.frames import example, table
from formula.shorthand import assert_refused, evaluated, term_labels, values
from gramian.errors import FormulaError
from gramian.formula.binding import bind

LEARNING = (
    "log(y) ~ poly(x, 2) + bs(x, df = 4) + ns(z, 2) + scale(z) + cut(x, 3) + C(g, sum)"
    " + ifelse(g %in% c('a'), x - mean(x), 0) + offset(z)"
)


def test_the_dot_leaves_out_the_response_and_the_excluded():
    assert term_labels("scale(y) ~ .") == ["x", "z", "g"]
    assert [term.label for term in bind("y ~ .", example(), exclude=["z"]).terms] == ["x", "g"]


def test_the_dot_follows_each_table():
    assert term_labels("y ~ .") == ["x", "z", "g"]
    assert term_labels("y ~ .", w=[1] * 8) == ["x", "z", "g", "w"]


def test_a_removed_variable_is_in_the_frame_but_is_no_predictor():
    model = bind("y ~ . - z + offset(x)", example())
    assert [variable.label for variable in model.variables] == ["y", "x", "z", "g", "offset(x)"]
    assert [variable.label for variable in model.predictors] == ["x", "g"]
    assert [variable.column for variable in model.offsets] == ["x"]


def test_a_column_that_only_gave_a_constant_is_not_needed_again():
    model = bind("y ~ I(x - mean(z))", example())
    assert model.columns == ("y", "x", "z")
    assert model.predictors[0].columns == ("x",)


def test_a_logical_is_a_number_as_the_response_and_a_factor_as_a_term():
    model = bind("I(y > 6) ~ flag", example(flag=[True] * 8))
    assert evaluated(model.response, example()).ravel().tolist() == [0, 0, 1, 0, 1, 1, 1, 1]
    (flag,) = model.predictors
    assert (flag.levels, flag.logical) == (("FALSE", "TRUE"), True)


def test_a_column_comes_before_a_constant_of_the_same_name():
    assert values("I(x * T)")[1] == 2
    assert values("I(x * T)", T=[10] * 8)[1] == 20


def test_a_model_is_plain_data_whose_size_does_not_grow_with_the_rows():
    model = bind(LEARNING, example())
    assert pickle.loads(pickle.dumps(model)) == model
    assert json.loads(json.dumps(dataclasses.asdict(model)))["text"] == LEARNING
    numbers = np.linspace(1, 8, 3000).tolist()
    large = bind(LEARNING, table(y=numbers, x=numbers, z=numbers, g=list("abc") * 1000))
    assert len(pickle.dumps(large)) < 1.05 * len(pickle.dumps(model))


@pytest.mark.parametrize(
    ("formula", "marked", "words"),
    [
        ("y ~ cbind(x, z)", "cbind", "lists responses"),
        ("g ~ x", "g", "A number is needed"),
        ("poly(y, 2) ~ x", "poly(y, 2)", "several columns"),
        (". ~ x", ".", "only as a term"),
        ("1 ~ x", "1", "constant"),
        ("y ~ I(mean(x))", "I(mean(x))", "constant"),
        ("y ~ c(1, 2)", "c(1, 2)", "list of values"),
        ("y ~ offset(g)", "g", "A number is needed"),
        ("y ~ I(offset(x))", "offset", "a term of its own"),
        ("y ~ Q('x')", "Q", "backquotes"),
        ("y ~ log(g)", "g", "A number is needed"),
        ("y ~ I(g < 'b')", "g", "A number is needed"),
        ("y ~ I(x == 'b')", "x", "cannot be compared"),
        ("y ~ I(x %in% c('b'))", "c('b')", "not text"),
        ("y ~ I(x %in% z)", "z", "A constant is needed"),
        ("y ~ I(x:z)", ":", "Write * for a product"),
        ("y ~ cut(x, 1:1e9)", "1:1e9", "at most 1,000"),
        ("y ~ cut(x, 1:2 + 1:3)", "1:2 + 1:3", "differ in length"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused(formula, marked, words):
    assert_refused(formula, marked, words)


def test_a_formula_must_be_a_string():
    with pytest.raises(FormulaError, match="not list"):
        bind(["y", "x"], example())
