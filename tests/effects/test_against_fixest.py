import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gramian as gm
from quiet import quietly

STORED = json.loads((Path(__file__).parents[1] / "fixtures/effects/fixest.json").read_text())
PANEL = pd.DataFrame(STORED["panel"])


@pytest.fixture(params=STORED["fits"], ids=lambda answer: answer["formula"])
def answer(request):
    return request.param


def fit_of(answer):
    return gm.lm(answer["formula"], PANEL, weights="w" if answer["weighted"] else None)


def test_estimates_and_statistics(answer):
    fit = fit_of(answer)
    assert fit.nobs == answer["nobs"] < len(PANEL) - 2
    np.testing.assert_allclose(fit.coef, answer["coef"], rtol=1e-9)
    for name in ("r2", "adj_r2", "within_r2"):
        assert getattr(fit, name) == pytest.approx(answer[name], rel=1e-9), name


@pytest.mark.parametrize("kind", STORED["fits"][0]["errors"])
def test_standard_errors_and_their_degrees_of_freedom(answer, kind):
    expected = answer["errors"][kind]
    vcov = kind if kind in ("classical", "HC1") else gm.Cluster(*kind.split())
    fit = quietly(fit_of(answer).with_vcov, vcov)
    np.testing.assert_allclose(fit.se**2, expected["variances"], rtol=1e-8)
    np.testing.assert_allclose(fit.p, 2 * stats.t.sf(abs(fit.t), expected["df"]), rtol=1e-10)
