"""The inference in five published analyses, to every digit that was printed."""

import pytest

import gramian as gm
from lm.test_worked_examples import CARSEATS, DATA, assert_printed, read

pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="The data sets are not in ../shared/data."
)


@pytest.fixture(scope="module")
def stores():
    return read("carseats").iloc[read("carseats_train_rows")["row"] - 1]


@pytest.mark.parametrize(
    ("test", "printed"),
    [
        (gm.shapiro_wilk, "0.9963 0.6546"),
        (gm.breusch_pagan, "3.3946 0.8463"),
        (gm.durbin_watson, "2.0266 0.5984"),
        (gm.reset, "0.060 0.9416"),
    ],
)
def test_carseats_residual_tests(stores, test, printed):
    result = test(gm.lm(CARSEATS, stores))
    assert_printed([result.statistic, result.p_value], printed)


def test_carseats_diagnostics(stores):
    fit = gm.lm(CARSEATS, stores)
    assert_printed([gm.skewness(fit), gm.kurtosis(fit)], "0.124 3.032")
    assert_printed(gm.vif(fit)["vif"], "1.546 1.022 1.018 1.568 1.029 1.033")
    assert gm.vif(fit)["df"]["ShelveLoc"] == 2
    assert set(gm.check(fit).table["verdict"]) == {"ok"}


def test_carseats_against_the_full_model(stores):
    table = gm.anova(gm.lm(CARSEATS, stores), gm.lm("Sales ~ .", stores))
    assert_printed(table["rss"], "340.02 334.82")
    assert_printed(table[["f", "df", "p_value"]].iloc[1], "1.1961 4 0.3125")


def test_carseats_robust_errors(stores):
    fit = gm.lm(CARSEATS, stores)
    errors = [fit.with_vcov(v).se["Price"] for v in (gm.NeweyWest(4), gm.Cluster("Education"))]
    assert_printed(errors, "0.002940851 0.003005627")


def test_advertising_outlier():
    found = gm.outliers(gm.lm("Sales ~ TV + Radio", read("advertising")))
    assert found.index[0] + 1 == 131
    assert_printed(found["student_resid"].iloc[0], "-5.714235")


def test_credit_collinearity():
    fit = gm.lm("Balance ~ Age + Rating + Limit", read("credit"))
    assert_printed(gm.vif(fit)["vif"], "1.011385 160.668301 160.592880")


def test_market_sums_of_squares():
    fit = gm.lm("Y ~ X1 + X2", read("market2"))
    assert_printed(gm.anova(fit)["sum_sq"], "485.57 22.30 10.42")
    assert_printed(gm.anova(fit)["f"][:2], "559.283 25.691")
    assert_printed(gm.anova(fit, type="overall").iloc[0, 3:], "292.5 6.597e-11")
    assert_printed(gm.influence(fit)["leverage"].sum(), "3.000000000000")


def test_california_collinearity():
    homes = read("california_housing")
    fit = gm.lm("MedHouseVal ~ .", homes)
    r = gm.correlation(fit)
    pairs = [r["AveRooms"]["AveBedrms"], r["Latitude"]["Longitude"]]
    assert_printed(pairs, "0.847621 -0.924664")
    assert_printed(gm.vif(fit)["vif"].nlargest(5), "9.297624 8.962263 8.342786 6.994995 2.501295")
    assert "collinearity" in gm.check(fit).problems
    assert_printed(gm.vif(gm.lm("MedHouseVal ~ . - Latitude", homes))["vif"].max(), "7.513381")


def test_california_after_pruning():
    fit = gm.lm("MedHouseVal ~ . - Latitude - AveRooms", read("california_housing"))
    tests = [test(fit).statistic for test in (gm.omnibus, gm.durbin_watson, gm.jarque_bera)]
    shape = [gm.skewness(fit), gm.kurtosis(fit)]
    assert_printed(tests + shape, "4203.765 0.791 10072.811 1.140 5.552")
    assert gm.check(fit).table["verdict"]["collinearity"] == "ok"
