"""Every formula of the language's fixture, beside averages of its own predictions."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from formula.r_answers import ANSWERS, DECLARED_LEVELS, NEW_ROWS, TRAINING
from gramian.model.predictors import Predictors
from quiet import without_warnings


def frame(columns):
    table = pd.DataFrame(columns)
    return table.astype({name: pd.CategoricalDtype(own) for name, own in DECLARED_LEVELS.items()})


TABLE, NEW = frame(TRAINING), frame(NEW_ROWS)


@pytest.fixture(autouse=True)
def quiet():
    with without_warnings():
        yield


@pytest.fixture(
    params=[answer for answer in ANSWERS if not answer.weighted], ids=lambda answer: answer.formula
)
def fit(request):
    with without_warnings():
        return gm.lm(request.param.formula, TABLE)


def set_in(table, name, value):
    return table.assign(**{name: pd.Series([value] * len(table), table.index, table[name].dtype)})


def check_slopes(fit, predictors, used):
    for predictor in predictors:
        name = predictor.name
        if predictor.factor and predictor.column:
            levels = gm.means(fit, name).iloc[:, 0]
            first, *others = (fit.predict(set_in(used, name, each)).mean() for each in levels)
            expected = np.array(others) - first
        elif not predictor.factor and not fit.aliased:
            up, down = (
                fit.predict(used.assign(**{name: used[name] + h}), unseen="nan")
                for h in (1e-6, -1e-6)
            )
            if np.nanmax(np.abs(up - down), initial=0) > 1e-2:
                continue  # A row lies on a jump.
            expected = np.array([np.mean(up - down) / 2e-6])
        else:
            continue
        known = ~np.isnan(expected)
        actual = gm.slopes(fit, name).estimate.to_numpy()
        assert_allclose(actual[known], expected[known], rtol=1e-5, atol=1e-7, err_msg=name)


def check_means(fit, predictors, used):
    if not all(predictor.column for predictor in predictors):
        return
    values = [used[p.name].unique() if p.factor else [used[p.name].mean()] for p in predictors]
    grid = pd.DataFrame(itertools.product(*values), columns=[p.name for p in predictors])
    if np.isfinite(expected := fit.predict(grid if predictors else {"x": 0}, unseen="nan").mean()):
        stored = pickle.loads(pickle.dumps(fit))
        assert_allclose(gm.means(stored, []).estimate, expected, rtol=1e-9, atol=1e-12)


def check_records(fit):
    expected = fit.predict(NEW)
    records = NEW.astype(object).where(NEW.notna(), None).to_dict("records")
    assert_allclose(fit.predict(records), expected, rtol=1e-14)
    assert_allclose([fit.predict(record)[0] for record in records], expected, rtol=1e-13)


def check_model_matrix(fit, used):
    assert_allclose(fit.model_matrix(used), fit.model_matrix(), rtol=1e-14)


def test_it_agrees_with_predictions(fit):
    predictors, used = Predictors(fit._results).every, TABLE[~np.isnan(fit.fitted)]
    check_slopes(fit, predictors, used)
    check_means(fit, predictors, used)
    check_records(fit)
    check_model_matrix(fit, used)
