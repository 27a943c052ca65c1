import numpy as np
import pytest

import gramian as gm
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES, assert_agrees, every_case
from quiet import quiet_lm


def sound(rows, seed=0):
    rng = np.random.default_rng(seed)
    return {"x": rng.uniform(-2, 2, rows), "z": rng.normal(size=rows), "e": rng.normal(size=rows)}


def flawed(assumption, rows, strength=1.0):
    """A model with one fault."""
    d = sound(rows)
    x, e = d["x"], d["e"]
    if assumption == "linearity":
        e += 0.3 * strength * x**2
    elif assumption == "constant variance":
        e *= 1 + 0.12 * strength * x
    elif assumption == "independence":
        e[1:] += 0.4 * strength * e[:-1]
    elif assumption == "normality":
        e = (1 - strength) * e + strength * np.random.default_rng(1).beta(1, 3, rows) * 5
    elif assumption == "collinearity":
        d["z"] = x + d["z"] / 5
    return gm.lm("y ~ x + z", {**d, "y": 2 * x + e})


FAULTS = ["linearity", "constant variance", "independence", "normality"]


@pytest.mark.parametrize("assumption", [*FAULTS, "collinearity"])
def test_a_gross_fault_is_the_only_problem(assumption):
    result = gm.check(flawed(assumption, 2000))
    assert result.problems == [assumption]
    assert result.table["remedy"][assumption] in str(result)


@pytest.mark.parametrize(
    ("assumption", "strength"), list(zip(FAULTS, [0.05, 0.05, 0.05, 0.3], strict=True))
)
def test_with_a_million_rows_a_slight_fault_is_significant_but_minor(assumption, strength):
    result = gm.check(flawed(assumption, 10**6, strength))
    assert result.table["p_value"][assumption] < 1e-12
    assert result.table["verdict"][assumption] == "minor"
    assert result.problems == []


def test_the_sizes_estimate_what_they_claim_to():
    sizes = [gm.check(flawed(name, 200_000)).table["size"][name] for name in FAULTS[:3]]
    # x is uniform on (-2, 2): its variance is 4 / 3, and that of its square 64 / 45.
    curve = 0.09 * 64 / 45
    spread = 0.24 * np.sqrt(4 / 3) / (1 + 0.12**2 * 4 / 3)
    np.testing.assert_allclose(sizes, [curve / (1 + curve), spread, 0.4 / 1.16], rtol=0.04)


def test_sound_models_seldom_have_problems():
    tables = [sound(60, seed) for seed in range(100)]
    alarms = sum(bool(gm.check(gm.lm("I(x + e) ~ x + z", d)).problems) for d in tables)
    # At a rate of 5%, more than this happens once in 700 tries.
    assert alarms <= 12


def test_one_wild_row():
    d = sound(200)
    d["x"][7], d["e"][7] = 15, 14
    table = gm.check(gm.lm("I(x + e) ~ x + z", d)).table
    assert list(table["verdict"][["outliers", "leverage"]]) == ["problem", "problem"]
    assert table["departure"]["outliers"].startswith("1 row with")


def test_eight_rows_prove_nothing():
    result = gm.check(gm.lm("y ~ x + z", D))
    assert result.problems == []
    assert result.table["verdict"]["independence"] == "unclear"
    assert "With 8 observations the tests have little power" in str(result)


@every_case
def test_the_shared_passes_give_rs_answers(case):
    table, r = gm.check(case.fit).table, case.r["tests"]
    tests = {
        "linearity": "reset",
        "constant variance": "breusch_pagan",
        "normality": "shapiro_wilk",
    }
    if case.r["frequencies"]:
        assert table["verdict"]["independence"] == "not tested"
    else:
        tests["independence"] = "durbin_watson_two_sided"
    for assumption, name in tests.items():
        assert_agrees(table.loc[assumption, ["statistic", "p_value"]], r[name][:2])
    assert_agrees(table["p_value"]["outliers"], case.r["outlier"][3])


@pytest.mark.parametrize(
    ("assumption", "vcov", "verdict"),
    [
        ("constant variance", "HC3", "handled"),
        ("independence", "HC3", "problem"),
        ("independence", gm.NeweyWest(), "handled"),
        ("independence", gm.Cluster(np.arange(2000) // 40), "handled"),
    ],
)
def test_a_remedy_that_was_taken_is_recognised(assumption, vcov, verdict):
    assert (
        gm.check(flawed(assumption, 2000).with_vcov(vcov)).table["verdict"][assumption] == verdict
    )


def test_collinearity_has_the_remedy_that_suits_its_cause():
    def remedy(formula):
        return gm.check(quiet_lm(formula, TABLES["large"])).table["remedy"]["collinearity"]

    assert "poly(x, 2)" in remedy("y ~ x + I(x^2)")
    assert "aliased" in remedy("y ~ x + z + s")
    assert "prune_vif" in remedy("y ~ x + s")


def test_names_are_escaped_in_html():
    fit = gm.lm_fit(D["x"], D["y"], names=["<i>"])
    responded = gm.lm("`<i>` ~ x", D.assign(**{"<i>": np.exp(D["y"] / 3)}))
    for result in (gm.check(fit), gm.linear_hypothesis(fit, "<i> = 1"), gm.box_cox(responded)):
        assert "<i>" in str(result)
        assert "<i>" not in result._repr_html_()
        assert "&lt;i&gt;" in result._repr_html_()


def test_a_test_prints_its_figures():
    assert str(gm.linear_hypothesis(gm.lm("y ~ x + z", D, vcov="HC3"), "x")).splitlines() == [
        "Linear hypothesis",
        "Null hypothesis: x = 0",
        "F = 12.55, df = 1 and 5, p-value = 0.01652",
        "The covariance is heteroskedasticity-consistent (HC3).",
    ]
