from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from selection.r_searches import TABLE, answers, fit_of, published
from selection.refits import AWKWARD, quietly


@pytest.mark.parametrize("case", answers("pruning"))
def test_it_agrees_with_refitting_and_car(case):
    result = gm.prune_vif(fit_of(case), case["threshold"])
    assert result.path["term"][1:].tolist() == case["dropped"]
    assert_allclose(result.path[["vif", "r2"]][1:].T, [case["vif"], case["r2"]], rtol=1e-9)
    assert result.fit.r2 == pytest.approx(case["r2"][-1], rel=1e-10)


def test_an_aliased_term_goes_first():
    path = gm.prune_vif(quietly("y ~ x + z + s + u + near")).path
    assert path.loc[1, ["term", "df", "vif"]].tolist() == ["s", 0, np.inf]


def test_a_kept_term_that_is_aliased_sends_away_what_it_depends_on():
    result = gm.prune_vif(quietly("y ~ x + z + s + q"), 100, keep="s")
    assert result.terms == ["x", "s", "q"]


def test_of_two_predictors_the_second_goes():
    assert gm.prune_vif(gm.lm("y ~ u + near", TABLE)).terms == ["u"]
    assert gm.prune_vif(gm.lm("y ~ near + u", TABLE)).terms == ["near"]
    assert gm.prune_vif(gm.lm("y ~ u + near", TABLE), keep="near").terms == ["near"]


def test_a_margin_stays_with_its_interaction_and_a_note_says_so():
    result = gm.prune_vif(gm.lm("y ~ u * near", TABLE))
    assert result.terms == ["u", "near", "u:near"]
    assert result.notes == ["Above the threshold, but kept or needed as a margin: u, near."]


@pytest.mark.parametrize("threshold", [0.5, np.nan])
def test_a_threshold_below_one_is_refused(threshold):
    with pytest.raises(ValueError, match="at least 1"):
        gm.prune_vif(gm.lm("y ~ x", TABLE), threshold)


def test_california():
    result = gm.prune_vif(gm.lm("MedHouseVal ~ .", published("california_housing")))
    assert result.path["term"][1:].tolist() == ["Latitude", "AveRooms"]
    assert result.path["vif"][1:].round(6).tolist() == [9.297624, 7.513381]
    assert result.path["r2"].round(3)[[0, 2]].tolist() == [0.606, 0.512]
    assert result.fit.coef.round(4).tolist() == [
        -1.4014,
        0.4333,
        0.0185,
        0.0381,
        0,
        -0.0047,
        -0.0099,
    ]
    assert (round(result.fit.f_statistic), round(result.fit.loglik)) == (3612, -24832)


def exact_factors(X):
    """The diagonal of the inverse correlation matrix, by sweeps in rational arithmetic."""
    columns = np.array([[Fraction(value) for value in column] for column in X.T])
    centred = columns - columns.sum(axis=1, keepdims=True) / len(X)
    gram = centred @ centred.T
    swept = np.hstack([gram, np.eye(len(gram), dtype=int).astype(object)])
    for j in range(len(gram)):
        pivot = swept[j] / swept[j, j]
        swept -= np.outer(swept[:, j], pivot)
        swept[j] = pivot
    return (gram.diagonal() * swept[:, len(gram) :].diagonal()).astype(float)


@pytest.mark.parametrize("gap", [1, 3e-2, 1e-5, 1e-11])
def test_a_nearly_collinear_term_costs_the_later_steps_no_digits(gap):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(40, 7)) + rng.normal(size=(40, 1))
    X[:, 4] = X[:, 0] + X[:, 2] + gap * rng.normal(size=40)
    table = {"y": rng.normal(size=40)} | {f"x{j}": X[:, j] for j in range(7)}
    path = gm.prune_vif(quietly("y ~ .", table), 1).path
    left = [j for j in range(7) if f"x{j}" != path["term"][1]]
    assert len(path) == 7
    for term, factor in path[["term", "vif"]][2:].to_numpy():
        expected = exact_factors(X[:, left])
        assert factor == pytest.approx(expected.max(), rel=1e-12)
        assert factor == pytest.approx(expected[left.index(int(term[1:]))], rel=1e-12)
        left.remove(int(term[1:]))


@pytest.mark.filterwarnings("ignore:There is no intercept")
@pytest.mark.parametrize("formula", [*AWKWARD, "y ~ g + poly(x, 3) + h + u + near + z"])
def test_each_step_has_the_factors_of_its_own_model(formula):
    fit = quietly(formula)
    path = gm.prune_vif(fit, 1).path
    terms = gm.vif(fit).index.tolist()
    for term, factor in path[["term", "vif"]][1:].to_numpy():
        own, df = gm.vif(gm.submodel(fit, terms)).loc[term]
        if np.isfinite(factor):
            assert factor == pytest.approx(own ** (1 / df), rel=1e-10)
        terms.remove(term)
