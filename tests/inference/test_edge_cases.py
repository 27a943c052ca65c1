"""Faults that users have reported against other tools. Values are R's, or exact."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES
from quiet import quiet_lm


def assert_as_printed(actual, expected):
    assert_allclose(actual, expected, rtol=5e-8)


def test_one_row_mask_serves_the_clusters_too():
    fit = gm.lm("y ~ x", D.assign(x=D["x"].mask(D.index == 3)), vcov=gm.Cluster("g"))
    assert_as_printed(fit.se, [1.3521852, 0.20743875])


def test_robust_p_values_take_t():
    assert_as_printed(gm.lm("y ~ x + z", D, vcov="HC3").p["x"], 0.016516316)


def test_rows_of_weight_zero_are_no_part_of_a_sandwich():
    fit = gm.lm("y ~ x", D, weights=[1, 2, 0, 1, 0, 2, 0, 1], vcov="HC0")
    assert_as_printed(fit.se, [0.26407565, 0.042476043])


def test_a_row_of_leverage_one_spoils_only_its_own_coefficient():
    with pytest.warns(gm.GramianWarning, match="'one' are NaN.*leverage 1"):
        fit = gm.lm("y ~ x + one", D.assign(one=[0] * 7 + [1]), vcov="HC3")
    assert_as_printed(fit.se, [1.0889576, 0.33160722, np.nan])
    assert_as_printed(gm.linear_hypothesis(fit, "x").p_value, fit.p["x"])
    assert np.isnan([fit.f_statistic, gm.linear_hypothesis(fit, "one").p_value]).all()


def test_two_clusters_with_their_own_dummy_give_no_p_value():
    with pytest.warns(gm.GramianWarning, match="clusters are too few"):
        fit = gm.lm("y ~ half", D.assign(half=list("llllrrrr")), vcov=gm.Cluster("half"))
    assert np.isnan([*fit.se, *fit.p, fit.f_pvalue]).all()


def test_type_1_takes_the_terms_in_order():
    assert_as_printed(gm.anova(gm.lm("y ~ x + g", D))["sum_sq"][:2], [111.72024, 1.8214286])


def test_type_3_does_not_depend_on_treatment_coding():
    fit = gm.lm("y ~ a*b", D.assign(a=list("pppqqqqq"), b=list("uvvuuuvv")))
    assert_as_printed(gm.anova(fit, type=3)["sum_sq"][["a", "b"]], [88.047619, 25.190476])


def test_an_empty_cell():
    fit = quiet_lm("y ~ g*b", D.assign(b=list("uvuvvuuu")))
    assert gm.anova(fit)["df"]["g:b"] == gm.anova(fit, type=2)["df"]["g:b"] == 1
    assert_as_printed(gm.anova(fit, type=2)["sum_sq"]["g"], 90.8)
    with pytest.warns(gm.GramianWarning, match="Not estimable"):
        assert_as_printed(fit.predict({"g": ["c", "c"], "b": ["v", "u"]}), [np.nan, 35 / 3])


def test_anova_refuses_different_rows_and_models_that_are_not_nested():
    holed = D.assign(z=D["z"].mask(D.index == 2))
    with pytest.raises(gm.DataError, match="different rows"):
        gm.anova(gm.lm("y ~ x", holed), gm.lm("y ~ x + z", holed))
    with pytest.raises(gm.DataError, match="not nested"):
        gm.anova(gm.lm("y ~ x", D), gm.lm("y ~ z + g", D))


def test_influence_takes_the_weights():
    table = gm.influence(gm.lm("y ~ x", D, weights="z"))
    assert_as_printed(table["leverage"][:2], [0.47031039, 0.10481332])
    assert_as_printed(table["cooks_d"][:2], [0.30103625, 0.013445769])


@pytest.mark.parametrize("vcov", ["classical", "HC3", gm.Cluster("id"), gm.NeweyWest(2)], ids=repr)
def test_a_pickle_does_not_grow_with_the_rows(vcov):
    def size(copies):
        data = D.loc[np.tile(D.index, copies)].assign(id=np.arange(8 * copies) // 3)
        fit = gm.lm("y ~ poly(x, 2) + g", data, weights=data["z"], vcov=vcov)
        assert len(fit.residuals) == 8 * copies
        return len(pickle.dumps(fit))

    # The number of clusters is spelt out in a note.
    assert size(5000) <= size(5) + 8


def test_a_pickle_predicts_the_same_in_a_new_process(run_python, tmp_path):
    data = TABLES["large"]
    fit = gm.lm("log(y) ~ bs(x, df=4) + g * scale(u)", data, vcov=gm.Cluster("firm"))
    (tmp_path / "in").write_bytes(pickle.dumps((fit, data[:30])))
    script = """
        import pickle, sys
        fit, new = pickle.load(open(sys.argv[1], "rb"))
        fit.predict(new, interval="prediction").to_pickle(sys.argv[2])
        print(fit.summary(), gm.linear_hypothesis(fit, "gb = gc"), gm.vif(fit))
    """
    printed = run_python(script, tmp_path / "in", tmp_path / "out")
    restored = pickle.loads((tmp_path / "out").read_bytes())
    assert_array_equal(restored, fit.predict(data[:30], interval="prediction"))
    assert printed == f"{fit.summary()} {gm.linear_hypothesis(fit, 'gb = gc')} {gm.vif(fit)}"
