import pytest

from examples.scripts import needs_data, published, run

pytestmark = needs_data


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return run("bream", tmp_path_factory.mktemp("example"))


@pytest.mark.parametrize(
    ("column", "figure"),
    [
        ("r_squared", "0.8780627"),
        ("adj_r_squared", "0.8744"),
        ("sigma", "74.15224"),
        ("statistic", "237.6"),
        ("p_value", "1.22e-16"),
        ("df", "1"),
        ("log_lik", "-199"),
        ("aic", "405"),
        ("bic", "409"),
        ("deviance", "181452.3"),
        ("df_residual", "33"),
    ],
)
def test_glance(ran, column, figure):
    published(ran.measures[column], figure)


def test_rmse_is_beside_sigma(ran):
    assert "sqrt(RSS / 33) = 74.15 g" in ran.output
    assert f"sqrt(RSS / 35) = {(181452.3 / 35) ** 0.5:.2f} g" in ran.output
