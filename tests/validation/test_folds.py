import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import gramian as gm
from gramian import _core
from selection.r_searches import TABLE

FIT = gm.lm("y ~ x", TABLE)
WITH_GAPS = gm.lm("y ~ gap", TABLE, weights="w0")


def test_a_seed_pins_the_folds():
    """These are not to change: a published seed should give its folds for good."""
    cv = gm.cross_validate(gm.lm("y ~ x", TABLE[:12]), 3, seed=7, repeats=2)
    assert cv.assignment.T.tolist() == [
        [1, 2, 1, 1, 0, 0, 2, 2, 0, 2, 0, 1],
        [1, 1, 0, 0, 2, 2, 0, 2, 1, 0, 2, 1],
    ]
    assert _core.shuffled_folds(1_000_003, 10, 0, 0)[::100_000].tolist() == [
        1,
        0,
        2,
        0,
        4,
        8,
        7,
        7,
        5,
        5,
        1,
    ]


@pytest.mark.parametrize("rows", [2, 3, 17, 64, 65, 1000, 70_001])
def test_the_shuffle_is_a_permutation(rows):
    assert_array_equal(np.sort(_core.shuffled_folds(rows, rows, 1, 0)), np.arange(rows))


@pytest.mark.parametrize("rows", [5_000, 65_536, 400_000])
def test_a_rows_fold_says_nothing_of_another_rows(rows):
    folds, other_seed = (_core.shuffled_folds(rows, 10, seed, 0) for seed in (0, 1))
    side = int(np.ceil(np.sqrt(rows)))
    partners = [np.roll(folds, lag) for lag in (1, 2, 10, side - 1, side, side + 1)]
    places = np.arange(rows)
    for partner in (*partners, other_seed, places % 10, places * 10 // rows):
        assert stats.chisquare(np.bincount(10 * folds + partner, minlength=100)).pvalue > 1e-4


@pytest.mark.parametrize(("rows", "k", "ways"), [(5, 4, 60), (6, 3, 90), (9, 2, 126)])
def test_every_way_to_deal_a_few_rows_is_equally_likely(rows, k, ways):
    deals = [_core.shuffled_folds(rows, k, seed, 1) for seed in range(6000)]
    _, counts = np.unique(deals, axis=0, return_counts=True)
    assert len(counts) == ways
    assert stats.chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize("shuffle", [True, False])
def test_folds_are_balanced_over_the_rows_that_were_used(shuffle):
    cv = gm.cross_validate(WITH_GAPS, 7, shuffle=shuffle)
    assert cv.folds["n"].tolist() == [8] * 6 + [7]
    assert_array_equal(cv.assignment < 0, np.isnan(WITH_GAPS.fitted))
    assert_array_equal(np.isnan(cv.predictions), cv.assignment < 0)


def test_ordered_folds_are_runs():
    folds = gm.cross_validate(gm.lm("y ~ x", TABLE[:8]), 3, shuffle=False).assignment
    assert folds.tolist() == [0, 0, 0, 1, 1, 1, 2, 2]


def test_repeats_start_with_the_single_shuffle_and_share_none_with_the_next_seed():
    cv, following = (gm.cross_validate(FIT, 5, repeats=3, seed=seed) for seed in (4, 5))
    assert (5 * cv.folds["repeat"] + cv.folds["fold"]).tolist() == list(range(15))
    assert_array_equal(cv.predictions[:, 0], gm.cross_validate(FIT, 5, seed=4).predictions)
    again = gm.cross_validate(FIT, folds=cv.assignment[:, 2])
    assert_array_equal(cv.predictions[:, 2], again.predictions)
    assert np.unique(np.hstack([cv.assignment, following.assignment]), axis=1).shape[1] == 6


@pytest.mark.parametrize("fit", [FIT, WITH_GAPS])
def test_a_group_stays_in_one_fold(fit):
    groups = np.array([f"firm {row * row % 23}" for row in range(len(TABLE))])
    cv = gm.cross_validate(fit, 4, groups=groups, repeats=5)
    for folds in cv.assignment.T:
        assert pd.Series(folds).groupby(groups).nunique().max() == 1
    assert (cv.folds["n"] - fit.nobs / 4).abs().max() <= pd.Series(groups).value_counts().max()
    assert np.unique(cv.assignment, axis=1).shape[1] == 5


@pytest.mark.parametrize("seed", range(8))
def test_a_giant_group_leaves_no_fold_empty(seed):
    cv = gm.cross_validate(FIT, 4, groups=np.minimum(np.arange(60) // 2, 3), seed=seed)
    assert sorted(cv.folds["n"]) == [2, 2, 2, 54]


def test_ordered_groups_follow_their_labels():
    years = 2030 - np.arange(60) // 10
    folds = gm.cross_validate(FIT, 3, groups=years, shuffle=False).assignment
    assert_array_equal(folds, (years - 2025) // 2)


@pytest.mark.parametrize(
    ("folds", "labels"),
    [
        ("k", ["d", "e", "f", "i"]),
        (TABLE["fold"] * 10 - 1, [-1, 9, 19, 29, 39]),
        (list(TABLE["x"] > 0), [False, True]),
        (pd.Categorical(TABLE["h"], ["n", "unused", "m"]), ["n", "m"]),
    ],
)
def test_given_folds_keep_their_labels(folds, labels):
    cv = gm.cross_validate(FIT, folds=folds)
    given = np.asarray(TABLE[folds] if isinstance(folds, str) else folds)
    assert cv.folds["fold"].tolist() == labels
    assert cv.folds["n"].tolist() == [np.count_nonzero(given == label) for label in labels]


def test_only_a_row_that_was_used_needs_a_label():
    labels = TABLE["fold"].where(TABLE["gap"].notna())
    labels[4] = 99  # Its weight is 0.
    assert len(gm.cross_validate(WITH_GAPS, folds=labels).folds) == 5
    with pytest.raises(gm.DataError, match="folds is missing in row 2"):
        gm.cross_validate(FIT, folds=labels)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 1}, "k must be a whole number, 2 or more"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"k": "all"}, "or 'loo'"),
        ({"k": 61}, "61 folds cannot be made of the fit's 60 rows"),
        ({"groups": "g"}, "10 folds cannot be made of the fit's 3 groups"),
        ({"seed": -1}, "seed must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"repeats": 2, "shuffle": False}, "Only shuffled"),
        ({"repeats": 2, "folds": "fold"}, "Only shuffled"),
        ({"folds": "fold", "groups": "g"}, "not both"),
        ({"k": "loo", "groups": "g"}, "pass the groups as folds"),
        ({"folds": [1] * 60}, "one label"),
        ({"folds": [0, 1]}, "folds has 2 rows"),
        ({"folds": "fld"}, "Did you mean 'fold'"),
        ({"folds": TABLE["fold"][::-1]}, "different pandas indexes"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        gm.cross_validate(FIT, **arguments)
