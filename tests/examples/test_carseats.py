import pytest

from examples.scripts import needs_data, published, run

pytestmark = needs_data


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return run("carseats", tmp_path_factory.mktemp("example"))


def test_coefficients(ran):
    table = """
        (Intercept) 5.461708 0.581852 9.387
        CompPrice 0.093870 0.004771 19.674
        Income 0.016768 0.002122 7.902
        Advertising 0.124613 0.008737 14.263
        Price -0.097200 0.003116 -31.192
        ShelveLocGood 4.813149 0.172728 27.866
        ShelveLocMedium 1.978825 0.145542 13.596
        Age -0.047426 0.003690 -12.852
    """
    printed = " ".join(ran.output.split())
    for line in table.strip().splitlines():
        assert line.strip() in printed
    published(ran.fit.p["Income"], "4.76e-14")


def test_goodness_of_fit(ran):
    assert "Residual standard error: 1.044 on 312 degrees of freedom" in ran.output
    assert "R-squared:  0.8719,  Adjusted R-squared:  0.869\n" in ran.output
    assert "F-statistic: 303.4 on 7 and 312 DF" in ran.output


def test_standardized_slopes_and_plots(ran):
    # From R, with scale() on the response and the numeric predictors.
    published(ran.slopes, "0.495679 0.161851 0.291545 -0.791292 1.668496 0.685967 -0.264626")
    assert ran.pictures == {"carseats_slopes.png", "carseats_diagnostics.png"}


def test_assumptions(ran):
    for test, figures in [
        (ran.normality, "0.9963 0.6546"),
        (ran.constant_variance, "3.3946 0.8463"),
        (ran.independence, "2.0266 0.5984"),
        (ran.linearity, "0.060 0.9416"),
    ]:
        published([test.statistic, test.p_value], figures)
    assert "skewness 0.124 and kurtosis 3.032" in ran.output


def test_variance_inflation(ran):
    terms = ["CompPrice", "Income", "Advertising", "Price", "ShelveLoc", "Age"]
    published(ran.inflation.loc[terms, "vif"], "1.546 1.022 1.018 1.568 1.029 1.033")
    assert ran.inflation.loc["ShelveLoc", "df"] == 2


def test_errors_of_prediction(ran):
    assert ran.held_out.n == 80
    assert "Test set: RMSE 0.9340, MAE 0.7694, R-squared 0.8639" in ran.output
    published(ran.leave_one_out.rmse, "1.057")
    # The published figure is from one random split. In R, splits have a deviation of 0.006.
    assert ran.ten_fold.rmse == pytest.approx(1.055, abs=0.006)


def test_intervals(ran):
    published(ran.mean_sales[["fit", "lower", "upper"]], "10.879 10.634 11.125")
    published(ran.own_sales[["fit", "lower", "upper"]], "10.879 8.811 12.948")


def test_against_the_full_model(ran):
    published(ran.comparison["rss"], "340.02 334.82")
    published(ran.comparison.iloc[1][["f", "df", "p_value"]], "1.1961 4 0.3125")
    assert "AIC is 945.54 without them, and 948.61 with them." in ran.output


def test_robust_errors(ran):
    published([ran.serial.se["Price"], ran.clustered.se["Price"]], "0.002940851 0.003005627")
