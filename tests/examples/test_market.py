import pytest

from examples.scripts import needs_data, published, run

pytestmark = needs_data


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return run("market", tmp_path_factory.mktemp("example"))


def test_summary(ran):
    fit = ran.fit
    published([fit.coef, fit.se], "0.85041 1.55811 0.42736  0.84624 0.14793 0.08431")
    published([fit.sigma, fit.df_resid, fit.r2, fit.adj_r2], "0.9318 12 0.9799 0.9765")
    assert "F-statistic: 292.5 on 2 and 12 DF,  p-value: 6.597e-11" in ran.output
    assert "-1.30465 -0.69561 -0.01755 0.69003 1.53127" in " ".join(ran.output.split())


def test_matrix_form(ran):
    published(ran.fit.xtx, "15.00 132.80 165.50  132.80 1280.80 1610.68  165.50 1610.68 2149.49")
    published(ran.by_hand, "0.85041 1.55811 0.42736")


def test_sequential_sums_of_squares(ran):
    published(ran.sequential.loc[["X1", "X2", "Residuals"], "sum_sq"], "485.57 22.30 10.42")
    published(ran.sequential.loc[["X1", "X2"], "f"], "559.283 25.691")


def test_overall_table(ran):
    table = ran.overall.loc[["Regression", "Residuals", "Total"]]
    published(table[["df", "sum_sq"]], "2 507.87753  12 10.41847  14 518.29600")  # From R.
    published(table.loc["Regression", ["f", "p_value"]], "292.5 6.597e-11")


def test_identities(ran):
    assert "squared correlation of Y with its fit: 0.9798986\n" in ran.output
    assert "sum to the number of coefficients: 3\n" in ran.output
