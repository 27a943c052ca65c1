import math
import re
import signal
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from selection.r_searches import TABLE, answers, fit_of
from selection.refits import AWKWARD, correlated, has_margins, labels_of, quietly, refit, rss_of


@pytest.mark.parametrize("case", answers("subsets"))
def test_it_agrees_with_leaps(case, isa):
    table = gm.best_subsets(fit_of(case))
    assert table.columns.tolist() == ["terms", "rss", "adj_r2", "cp", "bic"]
    assert table.index.tolist() == list(range(1, 15))
    assert table["terms"].tolist() == case["terms"]
    for name in table.columns[1:]:
        assert_allclose(table[name], case[name], rtol=1e-9)


@pytest.mark.parametrize("formula", AWKWARD)
def test_it_agrees_with_fitting_every_model(formula):
    fit = quietly(formula)
    scope = labels_of(fit)
    for size, row in gm.best_subsets(fit).iterrows():
        models = [terms for terms in combinations(scope, size) if has_margins(terms, scope)]
        assert tuple(row["terms"]) in models
        least = min(refit(formula, terms).rss for terms in models)
        own = refit(formula, row["terms"])
        assert_allclose([row["rss"], own.rss], least, rtol=1e-10)
        assert_allclose([row["adj_r2"], row["bic"]], [own.adj_r2, own.bic], rtol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_the_bounds_cut_no_best_model(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(14, 3)) @ rng.normal(size=(3, 9)) + 0.2 * rng.normal(size=(14, 9))
    y = rng.normal(size=14)
    for _ in range(seed % 3):
        total, *parts = rng.choice(9, 3, replace=False)
        X[:, total] = X[:, parts].sum(axis=1)
    fit = quietly("y ~ .", {"y": y} | {f"x{j}": X[:, j] for j in range(9)})
    expected = [
        min(rss_of(X, y, list(columns)) for columns in combinations(range(9), size))
        for size in range(1, 10)
    ]
    assert_allclose(gm.best_subsets(fit)["rss"], expected, rtol=1e-9)
    assert_allclose(gm.best_subsets(fit, 4)["rss"], expected[:4], rtol=1e-9)


def test_more_columns_than_rows():
    X, y = correlated(12, 20)
    with pytest.warns(gm.GramianWarning):
        table = gm.best_subsets(gm.lm_fit(X, y), max_size=3)
    for size, row in table.iterrows():
        best = min(combinations(range(20), size), key=lambda columns: rss_of(X, y, list(columns)))
        assert row["terms"] == [f"x{j + 1}" for j in best]
    assert table["cp"].isna().all()


def test_a_perfect_model_is_found():
    table = gm.best_subsets(quietly("s ~ q + x + u + z + g"))
    assert table.loc[2, "terms"] == ["x", "z"]
    assert (table["rss"] == 0).tolist() == [False, True, True, True, True]


def test_a_size_beyond_the_terms_means_all_of_them():
    assert len(gm.best_subsets(gm.lm("y ~ x + g", TABLE), 99)) == 2


@pytest.mark.parametrize(("rows", "columns"), [(500, 150), (20, 40)])
def test_a_search_too_large_is_refused_with_a_size_that_does(rows, columns):
    rng = np.random.default_rng(0)
    fit = quietly("x0 ~ .", {f"x{j}": rng.normal(size=rows) for j in range(columns + 1)})
    with pytest.raises(gm.DataError, match=f"of {columns} terms is too large") as refusal:
        gm.best_subsets(fit, effort=0.002)
    size = int(re.search(r"max_size=(\d+)", str(refusal.value))[1])
    assert size >= 2
    assert len(gm.best_subsets(fit, size, effort=0.002)) == size


def test_a_signal_interrupts_the_search():
    rng = np.random.default_rng(0)
    fit = gm.lm_fit(rng.normal(size=(300, 100)), rng.normal(size=300))
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        # The effort only keeps a failure from being a hang: its refusal is no KeyboardInterrupt.
        with pytest.raises(KeyboardInterrupt) as interruption:
            gm.best_subsets(fit, effort=20)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert interruption.value.__context__ is None


@pytest.mark.parametrize("arguments", [{"max_size": 0}, {"effort": 0}, {"effort": math.nan}])
def test_bad_arguments(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} must be"):
        gm.best_subsets(gm.lm("y ~ x", TABLE), **arguments)
