"""Results are ordinary pandas objects, and each is the caller's own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import gramian as gm
from gramian.data import outputs

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(12, 3)), columns=["x", "z", "y"], index=[*"abcdefghijkl"])
RESULTS = {
    "confint": gm.Fit.confint,
    "tidy": gm.Fit.tidy,
    "glance": gm.Fit.glance,
    "cov": lambda fit: fit.cov,
    "interval": lambda fit: fit.predict(TABLE, "confidence"),
    "vif": gm.vif,
    "anova": gm.anova,
    "outliers": lambda fit: gm.outliers(fit, 1),
    "path": lambda fit: gm.prune_vif(fit, 1).path,
    "subsets": lambda fit: pd.DataFrame(gm.best_subsets(fit)),
}


@pytest.mark.parametrize("result", RESULTS.values(), ids=RESULTS)
def test_writing_to_a_result_changes_no_other(result):
    fit = gm.lm("y ~ x + z", TABLE)
    expected, spoilt = pickle.loads(pickle.dumps(result(fit))), result(fit)
    for column in range(spoilt.shape[1]):
        spoilt.iat[0, column] = spoilt.iat[-1, column]
    spoilt.index.name = spoilt.columns.name = "mine"
    spoilt.insert(0, "more", 1)
    assert_frame_equal(result(fit), expected, check_exact=True)
    assert TABLE.index.name is None


@pytest.mark.parametrize("names", [(), ("a",), ("a", "b", "c")])
def test_a_series_is_what_pandas_would_make(names):
    values = np.arange(float(len(names)))
    made, expected = outputs.series(values.copy(), names), pd.Series(values, pd.Index(names))
    made["new"] = expected["new"] = 7.0
    assert_series_equal(made, expected)
