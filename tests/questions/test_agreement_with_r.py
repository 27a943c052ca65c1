"""Real models beside emmeans, marginaleffects, mvtnorm and car's deltaMethod."""

import pickle
from functools import cached_property

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from questions.real_models import complete_rows, lines_of, table_of
from quiet import quiet_lm, quietly

FIGURES = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]


class Case:
    def __init__(self, model, answers, formula):
        self.model, self.r, self.formula = model, answers, formula
        self.focal, self.by, self.at = model["focal"], model.get("by"), model.get("at", {})
        self.keys = [self.focal, *filter(None, [self.by]), *self.at]

    @cached_property
    def fit(self):
        model = self.model
        vcov = (
            gm.Cluster(model["cluster"]) if "cluster" in model else model.get("vcov", "classical")
        )
        # Orthogonal polynomials are learnt from incomplete rows too, which would change them.
        table = complete_rows(model) if "poly" in self.formula else table_of(model["data"])
        return quiet_lm(self.formula, table, weights=model.get("weights"), vcov=vcov)

    def pairwise(self, **options):
        return quietly(gm.pairwise, self.fit, self.focal, by=self.by, at=self.at, **options)

    def __str__(self):
        return self.formula


CASES = [
    Case(model, answers, model[kind])
    for model, answers in zip(lines_of("models.jsonl"), lines_of("answers.jsonl"), strict=True)
    for kind in ("formula", "absorbed")
    if kind in model
]
every_case = pytest.mark.parametrize("case", CASES, ids=str)


def assert_figures(table, expected, *, p_error=0.0, interval_error=1e-8):
    """A limit's error is judged against the interval's width."""
    actual, expected = table[FIGURES].to_numpy(), np.array(expected, float)
    assert_allclose(actual[:, :2], expected[:, :2], rtol=1e-9, atol=1e-10)
    assert_allclose(actual[:, 2], expected[:, 2], rtol=1e-6, atol=p_error)
    assert_allclose(np.diff(actual[:, 3:]), np.diff(expected[:, 3:]), rtol=interval_error)


def words(rows):
    return [" ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in row) for row in rows]


@every_case
def test_means(case):
    table = quietly(gm.means, case.fit, case.keys[:2] if case.by else case.focal, at=case.at)
    assert words(table[case.keys].itertuples(index=False)) == words(case.r["keys"])
    assert_figures(table, case.r["means"])
    for weights in ("equal", "observed"):
        assert_figures(quietly(gm.means, case.fit, case.focal, weights=weights), case.r[weights])


@every_case
def test_means_of_a_stored_fit(case, tmp_path):
    case.fit.save(tmp_path / "model.json")
    for fit in (gm.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(case.fit))):
        assert_figures(quietly(gm.means, fit, case.focal, weights="observed"), case.r["observed"])


@every_case
@pytest.mark.parametrize("adjust", ["tukey", "holm", "bonferroni", "none"])
def test_pairwise(case, adjust):
    table = case.pairwise(adjust=adjust)
    labels = words(table[["contrast", *case.keys[1:]]].itertuples(index=False))
    # emmeans puts brackets around a level that has an operator in it.
    theirs = [label.replace("(", "").replace(")", "") for label in words(case.r["pairs"])]
    assert sorted(labels) == sorted(theirs)
    table = table.iloc[list(map(labels.index, theirs))]
    # R's ptukey is good to about 1e-8, and its qtukey stops at 1e-4.
    errors = {"p_error": 1e-8, "interval_error": 1e-5} if adjust == "tukey" else {}
    assert_figures(table, case.r["adjusted"][adjust], **errors)


@every_case
def test_comparisons_with_a_control(case):
    control = case.r["keys"][0][0]
    assert_figures(case.pairwise(control=control, adjust="none"), case.r["control"])
    if expected := case.r["dunnett"]:
        p_values = case.pairwise(control=control).p_value[: len(expected)]
        assert_allclose(p_values, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("case", [c for c in CASES if c.r["slopes"]], ids=str)
def test_slopes(case):
    for by, expected in ((None, case.r["slopes"]), (case.by, case.r["slopes_by"])):
        if expected:
            contrasts = list(dict.fromkeys(tuple(row[-4:-2]) for row in expected))
            expected = sorted(expected, key=lambda row: contrasts.index(tuple(row[-4:-2])))
            names = list(dict.fromkeys(row[-4] for row in expected))
            table = gm.slopes(case.fit, names, by=by)
            if by:
                assert words(table[[by]].itertuples(index=False)) == words(r[:1] for r in expected)
            # marginaleffects takes differences, twice over for an error.
            assert_allclose(table.estimate, [row[-2] for row in expected], rtol=1e-5)
            assert_allclose(table.std_error, [row[-1] for row in expected], rtol=1e-2, atol=1e-6)


@pytest.mark.parametrize("case", [c for c in CASES if c.r["derivatives"]], ids=str)
def test_slopes_to_seven_digits(case):
    expected = case.r["derivatives"]
    table = gm.slopes(case.fit, list(expected))
    assert_allclose(table[["estimate", "std_error"]], list(expected.values()), rtol=1e-7)


@every_case
def test_the_delta_method(case):
    a, b = case.fit.coef.dropna().index[-2:]
    table = quietly(
        gm.contrast, case.fit, f"{a} + 2 * {b}", f"{a} / {b}", f"atan({a} )^2 * sqrt(1 + {b}^2)"
    )
    assert_allclose(table[["estimate", "std_error"]], case.r["delta"], rtol=1e-9)
