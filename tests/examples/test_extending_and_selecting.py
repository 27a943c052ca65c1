import pytest

from examples.scripts import needs_data, published, run

pytestmark = needs_data


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return run("extending_and_selecting", tmp_path_factory.mktemp("example"))


def test_advertising_models(ran):
    fits = ran.tv, ran.tv_radio, ran.all_media, ran.interaction
    published([fit.r2 for fit in fits], "0.6118751 0.8971943 0.8972106 0.9677905")
    published([fit.sigma for fit in fits], "3.2586564 1.6813609 1.6855104 0.9435154")


def test_advertising_intervals(ran):
    published(ran.mean_sales[["fit", "lower", "upper"]], "11.25647 10.98525 11.52768")
    published(ran.own_sales[["fit", "lower", "upper"]], "11.25647 7.92962 14.58332")


def test_advertising_outlier(ran):
    assert ran.outliers.index[0] == 131 - 1
    published(ran.outliers["student_resid"].iloc[0], "-5.714235")


def test_auto_curve(ran):
    published(ran.curve.coef, "56.9000997 -0.46618963 0.001230536")


def test_credit_variance_inflation(ran):
    published(
        ran.inflation.loc[["Age", "Rating", "Limit"], "vif"], "1.011385 160.668301 160.592880"
    )


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_credit_by_aic(ran, direction):
    kept = ran.by_aic[direction].fit.coef.index[1:]
    assert set(kept) == {"Income", "Limit", "Rating", "Cards", "Age", "StudentYes"}


def test_credit_by_bic_and_best_subset(ran):
    assert set(ran.by_bic.fit.coef.index[1:]) == {"Income", "Limit", "Cards", "StudentYes"}
    assert set(ran.subsets.loc[4, "terms"]) == {"Income", "Limit", "Cards", "Student"}


def test_neighbours_win_until_there_is_noise(ran):
    squared_errors = ran.one_predictor["rmse"] ** 2
    published(squared_errors["ols"], "24")
    # Published as about 19. This is its range in R, over 200 ways of breaking ties in horsepower.
    assert 17.7 < squared_errors["knn(9)"] < 19.2
    assert ran.many_predictors["rmse"].idxmin() == "ols"
