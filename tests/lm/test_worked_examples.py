"""Published teaching analyses, to every digit that was printed."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gramian as gm

DATA = Path(__file__).parents[3] / "shared" / "data"

pytestmark = pytest.mark.skipif(
    not DATA.is_dir(), reason="The data sets are not in ../shared/data."
)

CARSEATS = "Sales ~ CompPrice + Income + Advertising + Price + ShelveLoc + Age"


def read(name):
    return pd.read_csv(DATA / f"{name}.csv")


def assert_printed(values, printed):
    """Each value rounds to its figure in `printed`."""
    for value, figure in zip(np.ravel(values), printed.split(), strict=True):
        assert Decimal(float(value)).quantize(Decimal(figure)) == Decimal(figure)


@pytest.fixture(scope="module")
def stores():
    every, rows = read("carseats"), read("carseats_train_rows")["row"] - 1
    return every.loc[rows], every.drop(rows)


def test_carseats_fit(stores):
    fit = gm.lm(CARSEATS, stores[0])
    terms = fit.tidy().set_index("term")[["estimate", "std_error", "statistic"]]
    published = {
        "(Intercept)": "5.461708 0.581852 9.387",
        "CompPrice": "0.093870 0.004771 19.674",
        "Income": "0.016768 0.002122 7.902",
        "Advertising": "0.124613 0.008737 14.263",
        "Price": "-0.097200 0.003116 -31.192",
        "ShelveLocGood": "4.813149 0.172728 27.866",
        "ShelveLocMedium": "1.978825 0.145542 13.596",
        "Age": "-0.047426 0.003690 -12.852",
    }
    assert terms.index.tolist() == list(published)
    assert_printed(terms, " ".join(published.values()))
    assert (fit.df_model, fit.df_resid) == (7, 312)
    assert_printed([fit.sigma, fit.r2, fit.adj_r2, fit.f_statistic], "1.044 0.8719 0.869 303.4")
    assert_printed(fit.p["Income"], "4.76e-14")
    full = gm.lm("Sales ~ .", stores[0])
    assert_printed([fit.rss, full.rss, fit.aic, full.aic], "340.02 334.82 945.54 948.61")


def test_carseats_predictions(stores):
    fit = gm.lm(CARSEATS, stores[0])
    score = fit.score(stores[1])
    assert_printed([score.rmse, score.mae, score.r2, score.n], "0.9340 0.7694 0.8639 80")
    store = {"CompPrice": 125, "Income": 70, "Advertising": 10, "Price": 115, "Age": 50}
    new = pd.DataFrame([store | {"ShelveLoc": "Good"}])
    assert_printed(fit.predict(new, "confidence").iloc[0, :3], "10.879 10.634 11.125")
    assert_printed(fit.predict(new, "prediction").iloc[0, :3], "10.879 8.811 12.948")


@pytest.mark.parametrize(
    ("right", "printed"),
    [
        ("TV", "0.6118751 3.2586564"),
        ("TV + Radio", "0.8971943 1.6813609"),
        ("TV + Radio + Newspaper", "0.8972106 1.6855104"),
        ("TV*Radio", "0.9677905 0.9435154"),
    ],
)
def test_advertising_fits(right, printed):
    fit = gm.lm(f"Sales ~ {right}", read("advertising"))
    assert_printed([fit.r2, fit.sigma], printed)


def test_advertising_intervals():
    fit, new = gm.lm("Sales ~ TV + Radio", read("advertising")), {"TV": [100], "Radio": [20]}
    assert_printed(fit.predict(new, "confidence").iloc[0, :3], "11.25647 10.98525 11.52768")
    assert_printed(fit.predict(new, "prediction").iloc[0, 1:3], "7.92962 14.58332")


def test_auto_quadratic():
    fit = gm.lm("mpg ~ horsepower + I(horsepower^2)", read("auto"))
    assert_printed(fit.coef, "56.9000997 -0.46618963 0.001230536")
    assert fit.equation() == "mpg = 56.9 - 0.4662 * horsepower + 0.001231 * I(horsepower^2)"


def test_market_matrix_form():
    market = read("market2")
    fit = gm.lm("Y ~ X1 + X2", market)
    assert_printed([fit.coef, fit.se], "0.85041 1.55811 0.42736 0.84624 0.14793 0.08431")
    assert_printed([fit.sigma, fit.df_resid, fit.r2, fit.adj_r2], "0.9318 12 0.9799 0.9765")
    assert_printed([fit.f_statistic, fit.f_pvalue, fit.rss], "292.5 6.597e-11 10.42")
    quartiles = np.quantile(fit.residuals, [0, 0.25, 0.5, 0.75, 1])
    assert_printed(quartiles, "-1.30465 -0.69561 -0.01755 0.69003 1.53127")
    assert_printed(fit.xtx, "15 132.8 165.5 132.8 1280.8 1610.68 165.5 1610.68 2149.49")
    assert_printed(np.corrcoef(market.Y, fit.fitted)[0, 1] ** 2, "0.9798986")
    assert_printed(fit.leverage.sum(), "3.000000000000")


def test_bream_glance():
    glance = gm.lm("mass_g ~ length_cm", read("bream")).glance()
    assert_printed(glance, "0.8780627 0.8744 74.15224 237.6 1.22e-16 1 -199 405 409 181452.3 33 35")


def test_california_housing():
    housing = read("california_housing")
    assert_printed(gm.lm("MedHouseVal ~ .", housing).r2, "0.606")
    fit = gm.lm("MedHouseVal ~ . - Latitude - AveRooms", housing)
    assert_printed([fit.r2, fit.f_statistic, fit.loglik], "0.512 3612 -24832")
    assert_printed(fit.coef, "-1.4014 0.4333 0.0185 0.0381 3.801e-05 -0.0047 -0.0099")
