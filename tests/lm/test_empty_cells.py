"""A large interaction works on its filled cells alone, and gives what its dummies give."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm

pytestmark = pytest.mark.filterwarnings("ignore::gramian.GramianWarning")

RNG = np.random.default_rng(0)
COUNTY = np.sort(RNG.integers(0, 30, 600))
TABLE = pd.DataFrame(
    {
        "state": [
            f"s{(county + step) % 12:02}"
            for county, step in zip(COUNTY, RNG.integers(2, size=600), strict=True)
        ],
        "county": [f"c{county:02}" for county in COUNTY],
        "x": RNG.normal(size=600) * (COUNTY != 5),
        "w": RNG.integers(0, 4, 600),
        "year": RNG.integers(0, 5, 600),
        "y": RNG.normal(size=600) + COUNTY % 4,
    }
)
FORMULAS = [
    "y ~ state:county",
    "y ~ x + state * county",
    "y ~ 0 + state:county + x:state:county",
    "y ~ C(state, sum) * county",
]
every_formula = pytest.mark.parametrize("formula", FORMULAS)


def assert_same(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-8, atol=1e-10)


def on_dummies(fit, **options):
    """The matrix is checked against the table by `test_the_model_matrix_has_every_column`."""
    X = fit.model_matrix().reindex(TABLE.index)
    has_intercept = "(Intercept)" in X
    return gm.lm_fit(X.iloc[:, int(has_intercept) :], TABLE.y, intercept=has_intercept, **options)


def test_the_model_matrix_has_every_column():
    X = gm.lm("y ~ 0 + state:county", TABLE).model_matrix()
    assert X.shape == (600, 360)
    assert_array_equal(X.idxmax(axis=1), "state" + TABLE.state + ":county" + TABLE.county)
    assert_array_equal(X.sum(axis=1), 1)


@every_formula
@pytest.mark.parametrize("method", ["auto", "qr"])
def test_the_fit_is_that_of_the_dummies(formula, method):
    fit = gm.lm(formula, TABLE, weights="w", method=method)
    dummies = on_dummies(fit, weights=TABLE.w)
    assert fit.aliased == dummies.aliased
    for name in ("coef", "se", "cov", "xtx", "xty", "residuals", "leverage", "rss"):
        assert_same(getattr(fit, name), getattr(dummies, name))
    assert_same(gm.dfbetas(fit), gm.dfbetas(dummies))
    assert_same(gm.cross_validate(fit).predictions, gm.cross_validate(dummies).predictions)


@pytest.mark.parametrize("vcov", ["HC3", gm.Cluster(TABLE.year), gm.NeweyWest(2)], ids=str)
def test_robust_covariances_are_those_of_the_dummies(vcov, tmp_path):
    fit = gm.lm("y ~ x + state * county", TABLE, vcov=vcov)
    assert_same(fit.cov, on_dummies(fit, vcov=vcov).cov)
    fit.save(tmp_path / "model.json")
    assert_array_equal(gm.load(tmp_path / "model.json").cov, fit.cov)


@every_formula
def test_batches_fill_their_own_cells(formula):
    whole, batches = gm.lm(formula, TABLE), [TABLE[:450], TABLE[450:460], TABLE[460:]]
    for fit in (gm.lm(formula, batches), gm.lm(formula, batches[::-1])):
        assert_same(fit.coef, whole.coef)
        assert_same(pickle.loads(pickle.dumps(fit)).predict(TABLE), whole.fitted)
    assert_same(gm.lm(formula, batches).with_vcov("HC1").se, whole.with_vcov("HC1").se)


@pytest.mark.parametrize("effects", ["", " | year"])
def test_a_new_row_in_an_empty_cell_has_no_prediction(effects):
    fit = gm.lm(f"y ~ state * county{effects}", TABLE)
    new = TABLE[:2].assign(state=[TABLE.state[0], "s07"])
    with pytest.warns(gm.GramianWarning, match="Not estimable"):
        assert_same(fit.predict(new), [fit.fitted[0], np.nan])


def test_fixed_effects_give_what_their_dummies_give():
    fit = gm.lm("y ~ x + state:county | year", TABLE)
    dummies = gm.lm("y ~ factor(year) + x + state:county", TABLE)
    assert_same(fit.coef, dummies.coef[fit.coef.index])
    assert_same(fit.se, dummies.se[fit.coef.index])


def test_tests_of_terms_count_the_filled_cells():
    table = gm.anova(gm.lm("y ~ state * county", TABLE), type=2)
    cells = TABLE.groupby(["state", "county"]).y
    additive = gm.lm("y ~ state + county", TABLE)
    assert table.df.iloc[-2:].tolist() == [cells.ngroups - additive.rank, 600 - cells.ngroups]
    within = ((TABLE.y - cells.transform("mean")) ** 2).sum()
    assert_same(table.sum_sq.iloc[-2:], [additive.rss - within, within])


def test_groups_have_the_means_of_their_own_cells():
    half = np.arange(600) % 2
    fits = gm.lm_by("y ~ 0 + state:county", TABLE.assign(half=half), by="half", vcov="HC1")
    means = TABLE.groupby([half, "state", "county"]).y.transform("mean")
    assert_same(fits.fitted, means)
    assert_same(fits.coef.loc[0, f"state{TABLE.state[0]}:countyc00"], means[0])
    assert np.isnan(fits.predict(TABLE[:1].assign(state="s07", half=0))).all()


@pytest.mark.parametrize(
    "call",
    [
        "gm.lm('y ~ state:county', d, vcov='HC1').summary()",
        "gm.lm('y ~ state:county | year', d)",
        "gm.lm('y ~ state:county', [d, d])",
        "gm.cross_validate(gm.lm('y ~ state * county', d))",
        "gm.cross_validate(gm.lm('y ~ rare', d), 'loo')",
        "gm.cross_validate(gm.lm_fit(pd.get_dummies(d['rare'], dtype=float), d['y']), 'loo')",
        "gm.lm_fit(rng.normal(size=(100, 3)), rng.normal(size=(100, 50_000))).se",
    ],
)
def test_a_small_job_takes_little_memory(call, run_python):
    kilobytes = run_python(f"""
        import warnings, pandas as pd, scipy.stats
        warnings.simplefilter("ignore")
        rng = np.random.default_rng(0)
        county, factor = rng.integers(0, 100, 3250), pd.Categorical
        d = dict(y=rng.normal(size=3250), state=factor(county % 50), county=factor(county))
        d |= dict(rare=factor(np.r_[county[:3000] % 20, 100:350]), year=np.arange(3250) % 3)
        peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        before = peak()
        {call}
        print(peak() - before)
    """)
    assert int(kilobytes) < 200_000
