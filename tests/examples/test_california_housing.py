import pytest

from examples.scripts import needs_data, published, run

pytestmark = needs_data


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return run("california_housing", tmp_path_factory.mktemp("example"))


def test_correlations(ran):
    published(ran.correlations.loc["AveRooms", "AveBedrms"], "0.847621")
    published(ran.correlations.loc["Latitude", "Longitude"], "-0.924664")
    assert "california_correlation.png" in ran.pictures


def test_variance_inflation(ran):
    worst = ran.inflation["vif"].head(5)
    assert list(worst.index) == ["Latitude", "Longitude", "AveRooms", "AveBedrms", "MedInc"]
    published(worst, "9.297624 8.962263 8.342786 6.994995 2.501295")


def test_pruning_and_its_cost(ran):
    path = ran.pruned.path
    assert list(path["term"].iloc[1:]) == ["Latitude", "AveRooms"]
    published(path["vif"].iloc[1:], "9.297624 7.513381")
    published(path["r2"].iloc[[0, -1]], "0.606 0.512")


@pytest.mark.parametrize(
    "entry",
    [
        "R-squared: 0.512",
        "F-statistic: 3612.",
        "Log-Likelihood: -24832.",
        "AIC: 4.968e+04",
        "(Intercept) -1.4014",
        "MedInc 0.4333",
        "HouseAge 0.0185",
        "AveBedrms 0.0381",
        "Population 3.801e-05",
        "AveOccup -0.0047",
        "Longitude -0.0099",
        "Omnibus: 4203.765",
        "Durbin-Watson: 0.791",
        "Jarque-Bera (JB): 10072.811",
        "Skew: 1.140",
        "Kurtosis: 5.552",
        "Cond. No. 1.10e+05",
    ],
)
def test_summary(ran, entry):
    assert f" {entry} " in " ".join(ran.output.split())


def test_condition_number_is_put_down_to_units(ran):
    assert "because of the columns' units: standardised, it is 1.47." in ran.output
    assert "collinear" not in str(ran.summary)
