import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import gramian as gm
from gramian.questions import multiplicity
from questions.shop import SHOP, figures
from quiet import quiet_lm

FIT = gm.lm("y ~ g * h + x", SHOP)


def test_the_later_level_comes_first():
    table, means = gm.pairwise(FIT, "g"), gm.means(FIT, "g").estimate
    assert table.contrast.tolist() == ["b - a", "c - a", "c - b"]
    assert_allclose(table.estimate, means[[1, 2, 2]].to_numpy() - means[[0, 0, 1]], rtol=1e-12)


def test_a_control_comes_second_and_may_be_a_cell():
    assert gm.pairwise(FIT, "g", control="b").contrast.tolist() == ["a - b", "c - b"]
    table = gm.pairwise(FIT, ["g", "h"], control=("a", "v"))
    assert table.contrast.tolist()[:2] == ["a u - a v", "b u - a v"]
    assert "Dunnett" in table.notes[-1]


def test_a_number_is_compared_at_its_two_values_or_at_given_ones():
    fit = gm.lm("y ~ treated + x", SHOP)
    coefficients = np.column_stack([fit.coef, fit.se])
    assert_allclose(figures(gm.pairwise(fit, "treated")), coefficients[1:2], rtol=1e-12)
    table = gm.pairwise(fit, "x", at={"x": [1, 3.5]})
    assert table.contrast.tolist() == ["3.5 - 1"]
    assert_allclose(figures(table), 2.5 * coefficients[2:], rtol=1e-12)


def test_a_difference_is_estimable_where_its_means_are_not():
    fit = quiet_lm("y ~ g + x + I(2 * z) + w", SHOP.assign(w=SHOP.z))
    table = gm.pairwise(fit, "g", at={"z": 0, "w": 1})
    assert_allclose(table.estimate[:2], fit.coef[["gb", "gc"]], rtol=1e-12)


@pytest.mark.parametrize("options", [{}, {"control": "a"}, {"adjust": "holm"}], ids=str)
def test_a_perfect_fit_has_its_differences_and_a_note(options):
    fit = quiet_lm("y ~ g", SHOP.assign(y=SHOP.g.map({"a": 1.0, "b": 2.0, "c": 4.0})))
    table = gm.pairwise(fit, "g", **options)
    assert_allclose(table[["estimate", "conf_low"]][:2], [[1, 1], [3, 3]], rtol=1e-14)
    assert "perfect" in table.notes[-1]


def test_tukeys_method_is_scipys():
    expected = stats.tukey_hsd(*(own for _, own in SHOP.groupby("year").y))
    table = gm.pairwise(gm.lm("y ~ factor(year)", SHOP), "year", level=0.9)
    pairs = np.triu_indices(4, 1)[::-1]
    assert_allclose(table.p_value, expected.pvalue[pairs], rtol=1e-9)
    assert_allclose(table.conf_low, expected.confidence_interval(0.9).low[pairs], rtol=1e-9)


@pytest.mark.parametrize(("means", "df"), [(3, 1), (10, 2), (5, 30), (200, 8), (40, 5000)])
def test_the_studentized_range(means, df):
    t = np.array([0.5, 2, 3.5, 5])
    p_values, _ = multiplicity.tukey(means, t, df, 0.95)
    assert_allclose(p_values, stats.studentized_range.sf(t * 2**0.5, means, df), atol=1e-9, rtol=0)


@pytest.mark.parametrize("df", [1, 4, 50, 10**7])
def test_a_tiny_p_value_keeps_its_digits(df):
    """The range of two means, and the larger of two independent t on many degrees of freedom."""
    t = np.array([0, 1, 6, 25])
    single = 2 * stats.t.sf(t, df)
    assert_allclose(multiplicity.tukey(2, t, df, 0.95)[0], single, rtol=1e-9)
    if df > 1000:
        assert_allclose(
            multiplicity.dunnett(np.eye(2), t[2:], df, 0.95)[0], 2 * single[2:], rtol=1e-8
        )


@pytest.mark.parametrize(
    ("groups", "df", "chance"), [(2, 10, 0.05604713), (5, 20, 0.08036293), (9, 60, 0.09469856)]
)
def test_dunnetts_method_for_equal_groups(groups, df, chance):
    """From mvtnorm's pmvt, which is good to 1e-6."""
    correlations = (1 + np.eye(groups)) / 2
    p_values, critical = multiplicity.dunnett(correlations, np.full(groups, 2.5), df, 1 - chance)
    assert_allclose(p_values, chance, atol=1e-6, rtol=0)
    assert critical == pytest.approx(2.5, abs=1e-5)


@pytest.mark.parametrize(
    ("variables", "options", "words"),
    [
        ("g", {"control": "d"}, "no level 'd'. Its levels are 'a', 'b', 'c'"),
        ("g", {"control": "a", "at": {"g": ["b", "c"]}}, "'a', is not among 'b', 'c'"),
        (["g", "h"], {"control": "a"}, "a level of each of 2"),
        ("g", {"adjust": "dunnett"}, "control="),
        ("g", {"adjust": "scheffe"}, "adjust must be one of 'tukey'"),
        ("g", {"by": "g"}, "named twice"),
        ("g", {"by": "k"}, "no predictor 'k'"),
        ("x", {}, "only one mean of x"),
        ("x", {"at": {"x": range(3000)}}, "4,498,500 comparisons, and the limit"),
    ],
)
def test_bad_input_is_named(variables, options, words):
    with pytest.raises(ValueError, match=words):
        gm.pairwise(FIT, variables, **options)
