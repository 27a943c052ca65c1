"""Fixed effects count as the rank of their dummies, in whatever order they are written."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from effects.panels import with_columns

RNG = np.random.default_rng(3)
S, T, R = np.array([*product(range(6), range(4), range(3))] * 3).T
DATA = with_columns(RNG, s=S, t=T, r=R).assign(
    region=S // 2, era=T // 2, island=T + 10 * (S % 2), cohort=S - T, same=S + 100
)


def rank_of(effects, data=DATA):
    codes = [data.groupby(effect.split("^")).ngroup() for effect in effects]
    return np.linalg.matrix_rank(np.hstack([pd.get_dummies(each, dtype=float) for each in codes]))


def is_called_a_bound(fit):
    return any("upper bound" in note for note in fit.notes)


@pytest.mark.parametrize(
    "effects",
    [
        "s island",
        "s same",
        "s t s^t",
        "t region s^t",
        "s^t s^r",
        "region s era t",
        "region s island same",
        "s^t r s t",
    ],
)
def test_it_is_exact_for_two_factors_and_any_that_they_span(effects):
    for order in permutations(effects.split()):
        fit = gm.lm(f"y ~ x | {' + '.join(order)}", DATA)
        assert fit.rank == 1 + rank_of(order), order
        assert not is_called_a_bound(fit)


@pytest.mark.parametrize("effects", ["s t r", "s^t s^r t^r", "s island r", "region^t s r era^r"])
def test_the_bound_is_reached_by_crossed_factors(effects):
    for order in permutations(effects.split()):
        fit = gm.lm(f"y ~ x | {' + '.join(order)}", DATA)
        assert fit.rank == 1 + rank_of(order), order
        assert is_called_a_bound(fit)


def test_age_period_and_cohort_hide_a_redundancy():
    fit = gm.lm("y ~ x | s + t + cohort", DATA)
    assert fit.rank == 1 + rank_of(["s", "t", "cohort"]) + 1
    assert is_called_a_bound(fit)


@pytest.mark.parametrize("seed", range(20))
def test_the_bound_holds_on_sparse_designs(seed):
    rng = np.random.default_rng(seed)
    block = rng.integers(0, 4, 40).repeat(2)
    factors = {
        n: block // rng.integers(1, 4) * 9 + rng.integers(0, 4, 40).repeat(2) for n in "abcd"
    }
    data = with_columns(rng, **factors)
    ranks = {gm.lm(f"y ~ 1 | {' + '.join(order)}", data).rank for order in ("abcd", "dcba", "cadb")}
    assert len(ranks) == 1
    assert rank_of("abcd", data) <= ranks.pop() <= data[list("abcd")].nunique().sum() - 3


@pytest.mark.filterwarnings("ignore:The two-way covariance")
@pytest.mark.parametrize("ways", [["s"], ["region"], ["r"], ["region", "t"]])
def test_a_redundant_factor_changes_no_clustered_error(ways):
    plain, padded = (
        gm.lm(f"y ~ x | {effects}", DATA, vcov=gm.Cluster(*ways))
        for effects in ("s + t", "region + era + t + s")
    )
    assert padded.se["x"] == pytest.approx(plain.se["x"], rel=1e-9)


def test_a_nested_test_is_that_on_dummies_and_a_saved_fit_keeps_its_count(tmp_path):
    small, big = (gm.lm(f"y ~ x | {effects}", DATA) for effects in ("s + t", "s + t + s^t"))
    expected = gm.anova(*(gm.lm(f"y ~ x + factor(s) {op} factor(t)", DATA) for op in "+*"))
    np.testing.assert_allclose(gm.anova(small, big), expected, rtol=1e-8)
    big.save(tmp_path / "model.json")
    assert gm.load(tmp_path / "model.json").df_resid == big.df_resid
