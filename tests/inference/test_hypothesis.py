from fractions import Fraction

import numpy as np
import pytest

import gramian as gm
from gramian.inference.equations import CONSTANT, read_equations
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES, assert_agrees, figures
from quiet import quiet_lm

NAMES = [
    "(Intercept)",
    "a",
    "b",
    "a:b",
    "a1",
    "I(x^2)",
    "poly(x, 2)1",
    "gNew York",
    "gA-1",
    "gA",
    "I(k == 1)TRUE",
    "cut(x, 2)(0.5,3]",
    "`my col`",
    "2nd",
    "7",
    "매출",
]


def forms(text):
    label = dict(enumerate(NAMES)) | {CONSTANT: 1}
    return [{label[j]: v for j, v in e.form.items()} for e in read_equations(text, NAMES)]


@pytest.mark.parametrize("name", [name for name in NAMES if name != "7"])
def test_every_name_can_be_written_as_it_is(name):
    assert forms(f"3*{name} - 2 = {name}") == [{name: 2, 1: -2}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a", [{"a": 1}]),
        ("a:b==b", [{"a:b": 1, "b": -1}]),
        ("a = b = 1", [{"a": 1, "b": -1}, {"b": 1, 1: -1}]),
        ("a = 0, poly(x,2)1 = I( x ^ 2 )", [{"a": 1}, {"poly(x, 2)1": 1, "I(x^2)": -1}]),
        ("(a + b)/2 = -(-.5e1)", [{"a": 0.5, "b": 0.5, 1: -5}]),
        ("2a - 3 b + a1*4", [{"a": 2, "b": -3, "a1": 4}]),
        ("2*((Intercept) - a)", [{"(Intercept)": 2, "a": -2}]),
        ("gA - 1 = gA-1", [{"gA": 1, 1: -1, "gA-1": -1}]),
        ("`7` = 7", [{"7": 1, 1: -7}]),
        ("0.1*a + 0.2*a", [{"a": Fraction(3, 10)}]),
        ("a + 1e-999999999", [{"a": 1}]),
    ],
)
def test_equations_are_read_exactly(text, expected):
    assert forms(text) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a10 = 0", r"no coefficient 'a10'. Did you mean 'a1'"),
        ("b:a = 0", "no coefficient 'b:a'"),
        ("I(x^3)", r"no coefficient 'I\(x\^3\)'"),
        ("a * b = 0", "not linear"),
        ("1 / a", "divisor"),
        ("a / 0", "divisor"),
        ("a b", r"operator is needed.*\n  a b\n    \^"),
        ("a > 0", "operator is needed"),
        ("a = ", "coefficient or a number"),
        ("", "coefficient or a number"),
        ("(a + b", "closing parenthesis"),
        ("a = 1e999", "too large"),
        ("(" * 5000 + "a", "too deeply"),
        ("-" * 5000 + "a", "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_pointed_at(text, words):
    with pytest.raises(gm.FormulaError, match=words):
        forms(text)


def test_code_is_not_run(tmp_path):
    with pytest.raises(gm.FormulaError, match="no coefficient"):
        gm.linear_hypothesis(gm.lm("y ~ x", D), f"x = open('{tmp_path / 'made'}', 'w')")
    assert not list(tmp_path.iterdir())


def test_all_the_slopes_are_the_overall_test():
    fit = gm.lm("y ~ x + g", TABLES["large"], vcov=gm.Cluster("firm"))
    test = gm.linear_hypothesis(fit, ["x = gb", "gb = gc"], "x")
    assert_agrees(figures(test), [fit.f_statistic, fit.f_pvalue, 3, 13])
    assert "clustered by firm" in str(test)


def test_an_implied_equation_is_not_counted_and_a_contradiction_is_refused():
    fit = gm.lm("y ~ x + z", D)
    test = gm.linear_hypothesis(fit, "x = 0.1", "z = 0.2", "x + z = 0.3")
    assert figures(test) == figures(gm.linear_hypothesis(fit, "x = 0.1", "z = 0.2"))
    assert "not counted: 'x + z = 0.3'" in str(test)
    with pytest.raises(gm.FormulaError, match="'x = z' contradicts"):
        gm.linear_hypothesis(fit, "x = 0.1", "z = 0.2", "x = z")
    with pytest.raises(gm.FormulaError, match="says nothing"):
        gm.linear_hypothesis(fit, "x = x")


def test_units_do_not_decide_what_is_implied():
    fit = gm.lm("y ~ x + z", D.assign(z=D["z"] * 1e-20))
    test = gm.linear_hypothesis(fit, "x = 0", "x = 1e-20 * z")
    assert_agrees(figures(test), [fit.f_statistic, fit.f_pvalue, 2, 5])


def test_an_aliased_coefficient_is_refused():
    with pytest.raises(gm.DataError, match="'s' is aliased"):
        gm.linear_hypothesis(quiet_lm("y ~ x + z + s", TABLES["small"]), "s = x")


def test_more_equations_than_the_clusters_can_bear_give_nan():
    fit = gm.lm("y ~ x + z + u", TABLES["large"], vcov=gm.Cluster("g"))
    test = gm.linear_hypothesis(fit, "x = z = u = 0")
    assert np.isnan(test.p_value)
    assert "singular" in str(test)


@pytest.mark.parametrize("given", [(), ([],), (1,), (np.eye(2),)], ids=repr)
def test_hypotheses_are_text(given):
    with pytest.raises(TypeError, match="as text"):
        gm.linear_hypothesis(gm.lm("y ~ x", D), *given)
