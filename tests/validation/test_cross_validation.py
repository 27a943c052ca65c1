import pickle
import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from gramian.errors import NoRowsError, StaleDataError
from quiet import without_warnings
from selection.r_searches import TABLE, answers, fit_of, published


@pytest.mark.parametrize("case", answers("validation"))
def test_each_fold_agrees_with_a_refit_in_r(case, isa):
    with without_warnings():
        fit = fit_of(case)
    with warnings.catch_warnings(record=True, action="always") as caught:
        cv = (
            gm.cross_validate(fit, "loo") if "loo" in case else gm.cross_validate(fit, folds="fold")
        )

    expected = np.array(case["predictions"], dtype=float)
    assert_allclose(cv.predictions, expected, rtol=1e-9)
    assert cv.folds["n"].tolist() == [fold["n"] for fold in case["folds"]]
    for name in ("rmse", "mae", "r2"):
        scores = [fold[name] for fold in case["folds"]]
        assert_allclose(cv.folds[name], scores, rtol=1e-9)
        assert getattr(cv, name) == pytest.approx(np.mean(scores), rel=1e-9)
    lost = np.count_nonzero(np.isnan(expected) & ~np.isnan(fit.fitted))
    counts = [re.search(r"scores: (\d+) row", str(warning.message))[1] for warning in caught]
    assert counts == ([str(lost)] if lost else [])


def test_an_array_fit_gives_what_its_formula_does():
    columns = ["x", "gap", "u"]
    arrays = gm.lm_fit(TABLE[columns].to_numpy(), TABLE["y"], weights=TABLE["w0"], vcov="HC1")
    formula = gm.lm("y ~ x + gap + u", TABLE, weights="w0")
    assert_allclose(gm.cross_validate(arrays).folds, gm.cross_validate(formula).folds, rtol=1e-12)


def test_the_method_of_the_fit_does_not_matter(method):
    expected = gm.cross_validate(gm.lm("y ~ x * g", TABLE)).predictions
    cv = gm.cross_validate(gm.lm("y ~ x * g", TABLE, method=method))
    assert_allclose(cv.predictions, expected, rtol=1e-10)


def test_a_fold_with_no_predictable_row_is_left_out_of_the_means():
    labels = np.where(TABLE["rare"] == "first", 5, TABLE["fold"])
    with pytest.warns(gm.GramianWarning, match="2 rows") as caught:
        cv = gm.cross_validate(gm.lm("y ~ x + rare", TABLE), folds=labels)
    assert cv.folds["n"].iloc[-1] == 0
    assert cv.rmse == pytest.approx(cv.folds["rmse"][:5].mean(skipna=False))
    assert cv.notes == [str(caught[0].message)]
    assert caught[0].filename == __file__


def test_repeats_warn_once():
    with pytest.warns(gm.GramianWarning, match="3 rows, over the 3 repeats") as caught:
        gm.cross_validate(gm.lm("y ~ x + lone", TABLE), repeats=3)
    assert len(caught) == 1


def test_no_predictable_row_is_an_error():
    with pytest.raises(gm.DataError, match="No row can be predicted"):
        gm.cross_validate(gm.lm("y ~ x + g", TABLE), folds="g")


def test_as_many_folds_as_rows_is_leave_one_out():
    fit = gm.lm("y ~ x + g", TABLE, weights="w")
    cv = gm.cross_validate(fit, len(TABLE))
    assert_allclose(cv.predictions, gm.cross_validate(fit, "loo").predictions, rtol=1e-10)
    assert np.isnan(cv.r2)


@pytest.mark.parametrize("k", [10, "loo"])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + gap", "y ~ ns(x, 3)"])
def test_changed_data_is_refused(formula, k):
    data = {name: TABLE[name].to_numpy(copy=True) for name in ("y", "x", "gap")}
    fit = gm.lm(formula, data)
    assert not np.isnan(fit.fitted[7])
    data["x"][7] += 1
    with pytest.raises(StaleDataError):
        gm.cross_validate(fit, k)


def test_a_pickled_fit_has_no_rows_to_validate():
    with pytest.raises(NoRowsError):
        gm.cross_validate(pickle.loads(pickle.dumps(gm.lm("y ~ x", TABLE))))


@pytest.mark.parametrize("k", [7, "loo"])
def test_the_bits_do_not_depend_on_the_threads(k, isa):
    rng = np.random.default_rng(0)
    rows = 150_000
    data = {name: rng.normal(3, 1, rows) for name in "xzy"}
    data |= {"g": rng.integers(4, size=rows), "w": rng.uniform(size=rows)}
    data["z"][::97] = np.nan
    fits = [gm.lm("y ~ x * factor(g) + z", data, weights="w", threads=t) for t in (1, 2, 5)]
    first, *others = (gm.cross_validate(fit, k) for fit in fits)
    assert fits[2].solver.threads > 1
    for other in others:
        assert_array_equal(other.predictions, first.predictions)
        assert other.folds.equals(first.folds)


def test_carseats():
    training = published("carseats").iloc[published("carseats_train_rows")["row"] - 1]
    fit = gm.lm("Sales ~ CompPrice + Income + Advertising + Price + ShelveLoc + Age", training)
    assert round(gm.cross_validate(fit, "loo").rmse, 3) == 1.057
    # The published figure is of one shuffle, and shuffles differ by about 0.005.
    assert gm.cross_validate(fit, repeats=20).rmse == pytest.approx(1.055, abs=0.01)


def test_importing_stays_light(run_python):
    script = "import sys; print({'pandas', 'scipy', 'tqdm', 'matplotlib'} & set(sys.modules))"
    assert run_python(script) == "set()"
