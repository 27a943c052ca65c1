"""NIST's Statistical Reference Datasets for linear regression."""

import json
from pathlib import Path

import numpy as np
import pytest

from core.problems import Problem

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "nist"
NAMES = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NAMES += [f"Wampler{number}" for number in range(1, 6)]

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="no NIST data in ../shared/data/nist")


def load(name):
    certified = json.loads((FOLDER / "certified.json").read_text())[name]
    data = np.loadtxt(FOLDER / certified["file"], delimiter=",", skiprows=1)
    X = data[:, 1:]
    if X.shape[1] == 1:
        X = X ** np.arange(1, certified["degree"] + 1)
    return Problem(X, data[:, 0], {"intercept": certified["intercept"]}), certified


def digits(values, certified):
    """NIST's log relative error of the worst value. It is absolute where the answer is 0."""
    answers = np.array(certified, dtype=float)
    errors = np.abs(np.asarray(values) - answers) / np.where(answers == 0, 1, np.abs(answers))
    return -np.log10(np.maximum(errors.max(), 1e-15))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("member", "key"), [("coef", "coefficients"), ("se", "standard_errors")])
def test_default_fit_is_within_a_digit_of_the_ceiling(isa, name, member, key):
    problem, certified = load(name)
    ceiling = digits(getattr(problem.solution, member), certified[key])
    assert ceiling > 7
    assert digits(getattr(problem.fit(), member), certified[key]) >= ceiling - 1


@pytest.mark.parametrize("name", [name for name in NAMES if name != "Filip"])
def test_sigma_and_r2_have_ten_certified_digits(name):
    problem, certified = load(name)
    fit = problem.fit()
    assert digits([fit.sigma, fit.r2], [certified["residual_sd"], certified["r_squared"]]) >= 10
    assert (fit.df_model, fit.df_resid) == (certified["df_regression"], certified["df_residual"])
