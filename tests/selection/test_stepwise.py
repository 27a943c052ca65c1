import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import exact
import gramian as gm
from gramian import _core
from gramian.selection.space import Space
from selection.r_searches import TABLE, answers, published
from selection.refits import AWKWARD, correlated, labels_of, quietly, refit, rss_of


def moves_of(path):
    """R names an interaction by the order in which its variables entered."""
    signs = path["action"][1:].map({"add": "+", "drop": "-"})
    return [
        (sign, set(term.split(":"))) for sign, term in zip(signs, path["term"][1:], strict=True)
    ]


@pytest.mark.parametrize("case", answers("steps"))
def test_it_takes_rs_path_to_rs_model(case, isa):
    weights = {name: case.get(name) for name in ("weights", "freq_weights")}
    result = gm.step(quietly(case["formula"], **weights), case["direction"], case["criterion"])
    assert moves_of(result.path) == [(move[0], set(move[2:].split(":"))) for move in case["moves"]]
    for name in ("rss", "aic", "bic"):
        ours = [getattr(result.fit, name), result.path[name].iloc[-1]]
        assert_allclose(ours, case[name], rtol=1e-10)


@pytest.mark.parametrize(
    "formula", [*AWKWARD, "y ~ z:g + h:k + g:k + x", "y ~ x + x:h + g:h + g:k"]
)
def test_every_neighbour_on_a_random_walk_is_judged_as_its_own_fit(formula, isa):
    fit = quietly(formula)
    space, model, rng = Space(fit._results), set(), np.random.default_rng(0)
    state = _core.Submodel(space.scope, [])
    for _ in range(15):
        terms = space.may_leave(model) + space.may_enter(model)
        fits = [refit(formula, [space.labels[t] for t in sorted(model ^ {term})]) for term in terms]
        ranks, shares = zip(*state.neighbours(terms), strict=True)
        assert list(ranks) == [other.rank for other in fits]
        assert_allclose(np.multiply(shares, fit.tss), [other.rss for other in fits], rtol=1e-10)
        term = int(rng.choice(terms))
        state.toggle(term)
        model ^= {term}


def test_a_term_that_r_takes_for_a_margin_stays():
    """Without x:q, x:g would gain a column that the scope lacks."""
    fit = gm.lm("y ~ x:q + x:g", TABLE)
    assert fit.p["x:q"] > 0.05
    assert gm.step(fit, "backward", "p").terms == ["x:q", "x:g"]
    assert gm.best_subsets(fit).loc[1, "terms"] == ["x:q"]


def test_the_path_describes_each_model():
    formula = "y ~ x + z + u + q + g + h + k"
    path = gm.step(gm.lm(formula, TABLE), "forward").path
    fits = [refit(formula, path["term"][1 : step + 1]) for step in path.index]
    for name in ("df_resid", "rss", "aic", "bic", "r2"):
        assert_allclose(path[name], [getattr(fit, name) for fit in fits], rtol=1e-10, atol=1e-15)
    tests = [gm.anova(*pair)[["df", "p_value"]].iloc[1] for pair in pairwise(fits)]
    assert_allclose(path[["df", "p_value"]][1:], tests, rtol=1e-9)
    assert_allclose(path["r2_change"][1:], np.diff([fit.r2 for fit in fits]), rtol=1e-9)


def test_forward_selection_with_more_columns_than_rows(isa):
    X, _ = correlated(30, 200)
    y = X[:, [7, 150, 199]] @ [9, 6, 4] + np.random.default_rng(1).normal(0, 0.1, 30)
    with pytest.warns(gm.GramianWarning):
        fit = gm.lm_fit(X, y)
    chosen = []
    for _ in range(8):
        others = (j for j in range(200) if j not in chosen)
        chosen.append(min(others, key=lambda j: rss_of(X, y, [*chosen, j])))
    result = gm.step(fit, "forward", max_steps=8)
    assert result.path["term"][1:].tolist() == [f"x{j + 1}" for j in chosen]
    assert_allclose([result.fit.rss, result.path["rss"][8]], rss_of(X, y, chosen), rtol=1e-9)
    assert {"x8", "x151", "x200"} <= set(gm.step(fit, "forward", "p", alpha=1e-4).terms)

    with pytest.warns(gm.GramianWarning, match="ran out of rows"):
        assert gm.step(fit, "forward").fit.df_resid == 1
    with pytest.raises(gm.DataError, match="direction='forward'"):
        gm.step(fit)


def test_several_hundred_columns_end_where_no_step_helps(isa):
    X, y = correlated(1500, 300)
    result = gm.step(gm.lm_fit(X, y))
    assert result.path["rss"].iloc[-1] == pytest.approx(result.fit.rss, rel=1e-11)
    assert (result.path["aic"].diff()[1:] < 0).all()
    # Dropping a column multiplies the RSS by 1 + t^2 / df.
    assert (1500 * np.log1p(result.fit.t[1:] ** 2 / result.fit.df_resid) > 2).all()


def test_collinear_columns_cost_no_more_than_they_cost_qr():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(200, 1)) + 1e-5 * rng.normal(size=(200, 6))
    y = 1e5 * (X[:, 0] - X[:, 1]) + rng.normal(size=200)
    path = gm.step(gm.lm_fit(X, y), "backward").path
    kept = list(range(6))
    assert len(path) > 2
    for term, rss in zip(path["term"][1:], path["rss"][1:], strict=True):
        kept.remove(int(term[1:]) - 1)
        assert rss == pytest.approx(np.sum(exact.residuals(X[:, kept], y) ** 2), rel=1e-10)


@pytest.mark.parametrize("direction", ["both", "forward"])
def test_units_and_origins_do_not_change_the_path(direction):
    X, y = correlated(100, 8)
    expected = gm.step(gm.lm_fit(X, y), direction).path["term"]
    moved = (X + np.array([0, 1.7e9] * 4)) * np.logspace(-150, 150, 8)
    assert gm.step(gm.lm_fit(moved, y * 1e200), direction).path["term"].equals(expected)


@pytest.mark.parametrize("kind", ["far from zero", "float32"])
def test_a_rounded_sum_is_aliased_as_in_the_fit(kind):
    X, y = correlated(100, 4)
    X = X.astype(np.float32) if kind == "float32" else X + np.array([1e9, 0, 0, 0])
    X[:, 2] = X[:, 0] + X[:, 1]
    with pytest.warns(gm.GramianWarning, match="'x3' is aliased"):
        fit = gm.lm_fit(X, y)
    assert gm.step(fit).path.loc[1, ["term", "df"]].tolist() == ["x3", 0]
    assert "x1" not in gm.step(fit, "forward", "p", alpha=0.9999, keep=["x2", "x3"]).terms


@pytest.mark.parametrize("criterion", ["aic", "p"])
def test_a_perfect_fit_keeps_only_what_makes_it_so(criterion):
    fit = quietly("s ~ q + x + u + z + g")
    assert gm.step(fit, criterion=criterion).terms == ["x", "z"]
    assert gm.step(quietly("I(0 * y + 3) ~ x + z"), criterion=criterion).terms == []


def test_p_values_that_underflow_still_rank_the_terms():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 3))
    path = gm.step(gm.lm_fit(X, X @ [2, 3, 4] + rng.normal(size=50_000)), "forward", "p").path
    assert path["term"][1:].tolist() == ["x3", "x2", "x1"]
    assert not path["p_value"][1:].any()


@pytest.mark.parametrize("direction", ["both", "forward", "backward"])
def test_kept_terms_stay_with_their_margins(direction):
    fit = gm.lm("y ~ x + q * h + k", TABLE)
    assert "q" not in gm.step(fit, direction, "bic").terms
    assert {"q", "h", "q:h"} <= set(gm.step(fit, direction, "bic", keep="q:h").terms)


def test_no_search_reads_the_rows():
    fit = gm.lm("y ~ x + z + u + v + near + q + g", TABLE)
    rowless = pickle.loads(pickle.dumps(fit))
    for search in (gm.step, gm.prune_vif):
        assert search(rowless).fit.coef.equals(search(fit).fit.coef)
        assert search(rowless).terms != labels_of(fit)
    assert gm.best_subsets(rowless).equals(gm.best_subsets(fit))


def test_a_model_with_no_terms_is_its_own_answer():
    fit = gm.lm("y ~ 1", TABLE)
    assert gm.step(fit).fit is fit
    assert gm.prune_vif(fit).fit is fit
    assert gm.best_subsets(fit).empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"direction": "up"}, "direction must be one of"),
        ({"criterion": "AIC"}, "criterion must be one of"),
        ({"alpha": 5}, "alpha must be between"),
        ({"max_steps": -1}, "max_steps must be"),
        ({"keep": ["naer"]}, "no term 'naer'. Did you mean 'near'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        gm.step(gm.lm("y ~ x + near", TABLE), **arguments)


def test_credit():
    fit = gm.lm("Balance ~ . - ID", published("credit"))
    for direction in ("both", "forward", "backward"):
        terms = gm.step(fit, direction).terms
        assert terms == ["Income", "Limit", "Rating", "Cards", "Age", "Student"]
    four = ["Income", "Limit", "Cards", "Student"]
    assert gm.step(fit, "backward", "bic").terms == four
    assert gm.best_subsets(fit).loc[4, "terms"] == four
