import numpy as np
import pytest

import gramian as gm
from model.r_fits import CASES

X, y = CASES["plain"].X, CASES["plain"].y


@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("plain", []),
        ("missing", ["Dropped 3 of 20 rows for missing values (a: 2, y: 2)."]),
        (
            "weighted, missing",
            ["Dropped 4 of 20 rows for missing values (a: 2, y: 2, weights: 1)."],
        ),
        ("both", ["Dropped 3 rows of weight 0."]),
        ("no intercept", ["There is no intercept, so R-squared and F are uncentred."]),
    ],
)
def test_facts_that_keep_the_meaning_are_notes_without_warnings(name, notes):
    assert CASES[name].fit().notes == notes


@pytest.mark.parametrize("gaps", [1, 9000])
def test_missing_values_are_counted_once_on_every_route(gaps, method):
    data = np.random.default_rng(0).normal(size=(50_001, 2))
    data[-gaps:, 1] = np.nan
    assert gm.lm_fit(data[:, 1], data[:, 0], method=method).notes == [
        f"Dropped {gaps:,} of 50,001 rows for missing values (x1: {gaps:,})."
    ]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (0 * y, "all zero"),
        (0 * y + 0.1, "a linear combination of '(Intercept)'"),
        (X[:, 1] / 3, "a linear combination of 'x2'"),
        (X[:, 0] - 1e-6 * X[:, 2], "a linear combination of 'x1', 'x3'"),
        (32 + 1.8 * X[:, 2], "a linear combination of '(Intercept)', 'x3'"),
    ],
)
@pytest.mark.parametrize("method", ["auto", "qr"])
def test_alias_is_a_warning_and_a_note_that_name_its_parts(column, cause, method):
    with pytest.warns(gm.GramianWarning) as caught:
        fit = gm.lm_fit(np.column_stack([X, column]), y, method=method)
    expected = [f"'x4' is aliased, and its coefficient is NaN: it is {cause}."]
    assert [str(warning.message) for warning in caught] == fit.notes == expected
    assert caught[0].filename == __file__


def test_many_aliases_make_one_short_note():
    with pytest.warns(gm.GramianWarning, match="297 columns are aliased.* and 289 more") as caught:
        gm.lm_fit(np.tile(X, 100), y)
    assert len(caught) == 1


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_response_that_is_exact_but_for_rounding_is_a_perfect_fit(dtype):
    with pytest.warns(gm.GramianWarning, match="perfect fit"):
        gm.lm_fit(X.astype(dtype), (X @ [0.1, 0.2, 0.3]).astype(dtype))


def test_close_fit_is_not_a_perfect_one():
    assert gm.lm_fit(X, X @ [0.1, 0.2, 0.3] + 1e-10 * y).notes == []


def test_response_that_is_constant_but_for_rounding_is_a_perfect_fit():
    with pytest.warns(gm.GramianWarning, match="perfect"):
        gm.lm_fit(X, np.sin(y) ** 2 + np.cos(y) ** 2)
