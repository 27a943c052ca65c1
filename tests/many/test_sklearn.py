"""The estimator, against scikit-learn's own and exact answers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

import gramian as gm
from gramian.sklearn import LinearRegression

RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(2, 1, (60, 4))
ONE_HOT = OneHotEncoder(sparse_output=False).fit_transform(RNG.integers(3, size=(60, 2)))
DESIGNS = {
    "plain": NUMBERS,
    "one-hot": np.column_stack([ONE_HOT, NUMBERS]),
    "constant and repeated": np.column_stack([np.full(60, 3.0), NUMBERS, 2 * NUMBERS[:, 1]]),
    "wide": RNG.normal(size=(60, 90)),
}
TARGETS = NUMBERS[:, :3] + RNG.normal(size=(60, 3))
WEIGHTS = RNG.integers(0, 4, 60) / 2


# Some checks warn of their own accord, as when one of them is skipped.
@pytest.mark.filterwarnings("ignore:::sklearn", "error::gramian.GramianWarning")
@parametrize_with_checks([LinearRegression()])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    "y", [TARGETS[:, 0], TARGETS[:, :1], TARGETS], ids=["1-D", "column", "2-D"]
)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
def test_agrees_with_scikit_learn(design, y, weights, intercept, storage):
    X = DESIGNS[design]
    ours = LinearRegression(fit_intercept=intercept).fit(storage(X), y, sample_weight=weights)
    peer = linear_model.LinearRegression(fit_intercept=intercept).fit(X, y, sample_weight=weights)
    for name in ("coef_", "intercept_", "singular_"):
        assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-10, strict=True)
    assert ours.rank_ == peer.rank_
    assert_allclose(ours.predict(storage(X + 1)), peer.predict(X + 1), atol=1e-10, strict=True)


def test_units_do_not_cost_a_column_or_the_minimum_norm():
    x, z = np.arange(1.0, 9), np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
    y = [2.0, 3, 7, 5, 11, 9, 14, 12]
    coef = LinearRegression().fit(np.column_stack([z, 1e7 * x, z]), y).coef_
    assert_allclose(coef, [-0.06911636 / 2, 1.667979e-7, -0.06911636 / 2], rtol=1e-7)


def test_works_in_a_parallel_grid_search():
    def search(estimator):
        grid = {"polynomialfeatures__degree": [1, 2]}
        pipeline = make_pipeline(PolynomialFeatures(), estimator)
        return GridSearchCV(pipeline, grid, n_jobs=2).fit(NUMBERS, TARGETS[:, 0]).cv_results_

    ours, peer = search(LinearRegression()), search(linear_model.LinearRegression())
    assert_allclose(ours["mean_test_score"], peer["mean_test_score"], rtol=1e-9)


def test_fit_attribute_is_the_whole_fit_with_the_tables_names():
    frame = pd.DataFrame(NUMBERS, columns=list("abcd"))
    fit = LinearRegression().fit(frame, TARGETS[:, 0]).fit_
    assert isinstance(fit, gm.Fit)
    assert list(fit.se.index) == ["(Intercept)", *"abcd"]
    assert isinstance(LinearRegression().fit(frame, TARGETS).fit_, gm.Fits)


@pytest.mark.parametrize("targets", [(), (2,)])
def test_a_pickle_keeps_no_training_rows(targets):
    X, y = RNG.normal(size=(50_000, 3)), RNG.normal(size=(50_000, *targets))
    assert len(pickle.dumps(LinearRegression().fit(X, y))) < 10_000
