import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gramian as gm
from effects.panels import assert_close, crossed, on_dummies
from gramian import _core

DATA, NEW = crossed(), crossed(200, seed=1)
NOT_ESTIMABLE = "Not estimable, and so NaN"


def test_effects_are_the_coefficients_of_dummies():
    data = DATA.assign(x=DATA.x + 1e4)
    effects = gm.fixed_effects(gm.lm("y ~ x + C(g, sum) + offset(z) | year + firm + state", data))
    terms = "0 + factor(year) + factor(firm) + factor(state) + x + C(g, sum) + offset(z)"
    coef = gm.lm(f"y ~ {terms}", data).coef
    assert list(effects) == ["year", "firm", "state"]
    for name, values in effects.items():
        assert values.index.tolist() == sorted(set(data[name]))
        assert_close(values, [coef.get(f"factor({name}){level}", 0) for level in values.index])


def test_effects_of_components_add_up_to_the_fitted_values():
    data = DATA.assign(state=DATA.firm % 5)
    fit = gm.lm("y ~ x | firm + state^year", data)
    with pytest.warns(gm.GramianWarning, match="5 sets that no row connects"):
        firms, cells = gm.fixed_effects(fit).values()
    assert cells.index.names == ["state", "year"]
    assert (cells.xs(0, level="year") == 0).all()
    own = firms[data.firm].to_numpy() + cells[list(zip(data.state, data.year, strict=True))]
    assert_close(own.to_numpy() + fit.coef.x * data.x, fit.fitted)


@pytest.mark.parametrize("effects", ["firm", "firm + year", "firm + state^shift + year"])
def test_predictions_and_scores_are_those_on_dummies(effects, isa):
    fit = gm.lm(f"y ~ log(w) + x * g + offset(z) | {effects}", DATA)
    dummies = " + ".join(f"factor({e.replace('^', ' * 9 + ')})" for e in effects.split(" + "))
    expected = gm.lm(f"y ~ log(w) + x * g + offset(z) + {dummies}", DATA)
    assert_close(fit.predict(NEW.drop(columns="y")), expected.predict(NEW))
    assert vars(fit.score(NEW)) == pytest.approx(vars(expected.score(NEW)), rel=1e-9)


def test_unseen_and_dropped_levels_are_nan_with_a_warning():
    data = pd.concat([DATA, DATA[:1].assign(firm=77)]).query("state != 0 or shift != 0")
    fit = gm.lm("y ~ x | firm + state^shift", data)
    new = {"firm": [1, 99, 77, 1, 1, None], "state": [1, 1, 1, 0, 9, 1], "shift": [0] * 6}
    new |= {"x": [0] * 6, "y": [1] * 6}
    with pytest.warns(gm.GramianWarning, match=f"{NOT_ESTIMABLE}: 4 rows.*firm, state\\^shift"):
        assert np.isnan(fit.predict(new)).tolist() == [False] + [True] * 5
    with pytest.warns(gm.GramianWarning, match="left out of the score: 4 rows"):
        assert fit.score(new).n == 1


@pytest.mark.parametrize("effects", ["firm + year", "state + firm + year"])
def test_levels_of_different_components_have_no_prediction(effects):
    fit = gm.lm(f"y ~ x | {effects}", DATA.assign(year=DATA.year + 10 * (DATA.firm % 2)))
    new = NEW.assign(year=NEW.year + 10)
    with pytest.warns(gm.GramianWarning, match=NOT_ESTIMABLE):
        np.testing.assert_array_equal(np.isnan(fit.predict(new)), new.firm % 2 == 0)


def test_age_period_and_cohort_predict_only_where_they_add_up():
    data = DATA.assign(age=DATA.year + DATA.state)
    fit = gm.lm("y ~ x | year + state + age", data)
    assert_close(fit.predict(data), on_dummies("y ~ x | year + state + age", data).fitted)
    with pytest.warns(gm.GramianWarning, match=NOT_ESTIMABLE):
        np.testing.assert_array_equal(np.isnan(fit.predict(data.assign(age=5))), data.age != 5)


def test_absorbed_predictor_must_keep_to_its_level():
    data = DATA.assign(size=np.sqrt(DATA.firm))
    with pytest.warns(gm.GramianWarning, match="absorbed"):
        fit = gm.lm("y ~ x + size | firm + year", data)
    assert_close(fit.predict(data), fit.fitted)
    with pytest.warns(gm.GramianWarning, match=r"aliased coefficient \('size'\)"):
        np.testing.assert_array_equal(np.isnan(fit.predict(data.assign(size=2))), data.firm != 4)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize(
    "label",
    [lambda i: f"firm {i}", lambda i: i / 8, lambda i: 2**60 + i, lambda i: np.datetime64(i, "D")],
    ids=["text", "fractions", "long integers", "dates"],
)
def test_any_kind_of_label_serves(library, label):
    def table(data):
        firms = np.array([label(i) for i in data.firm.tolist()])
        return library({"y": data.y.to_numpy(), "x": data.x.to_numpy(), "firm": firms})

    expected = gm.lm("y ~ x | firm", DATA).predict(NEW[:9])
    assert_close(gm.lm("y ~ x | firm", table(DATA)).predict(table(NEW[:9])), expected, 12)


def test_pickle_keeps_everything_but_the_rows():
    data = pd.concat([DATA, DATA[:1].assign(firm=77)])
    fit = gm.lm("y ~ poly(x, 7) + g | firm + state^year", data, vcov=gm.Cluster("firm"))
    restored = pickle.loads(pickle.dumps(fit))
    assert str(restored.summary()) == str(fit.summary())
    np.testing.assert_array_equal(restored.predict(NEW), fit.predict(NEW))
    for name, values in gm.fixed_effects(fit).items():
        pd.testing.assert_series_equal(gm.fixed_effects(restored)[name], values, check_exact=True)


@pytest.mark.parametrize("name", ["live_levels", "reference_levels", "singletons"])
def test_damaged_state_is_refused(name):
    fitted = gm.lm("y ~ x | firm + year", DATA)._results
    state = _core.state_of(fitted.core)
    state[name][-1] = 1e6
    with pytest.raises(gm.DataError, match=f"damaged: '{name}'"):
        _core.restore_fit(fitted.frame.design(), state)
