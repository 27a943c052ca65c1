"""Array fits with R's answers, from fixtures/arrays/generate.R."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gramian as gm


def floats(values):
    return None if values is None else np.array(values, dtype=float)


class Case:
    def __init__(self, record):
        self.r = record["r"]
        self.names = record["predictors"]
        self.X, self.y = floats(record["X"]), floats(record["y"])
        self.new_X, self.new_y = floats(record["new_X"]), floats(record["new_y"])
        self.new_weights = floats(record["new_weights"])
        self.options = {key: floats(record[key]) for key in ("weights", "freq_weights")}
        self.options["intercept"] = record["intercept"]

    def fit(self, **options):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'s' is aliased")
            return gm.lm_fit(self.X, self.y, names=self.names, **self.options, **options)

    def check(self, actual, key):
        """Ten digits, with NaN just where R has NA."""
        expected = np.array(self.r[key], dtype=float)
        actual = np.asarray(actual, dtype=float)
        assert_allclose(actual, expected, rtol=1e-10, err_msg=key, strict=True)


_LINES = (Path(__file__).parents[1] / "fixtures/arrays/answers.jsonl").read_text().splitlines()
CASES = {record["name"]: Case(record) for record in map(json.loads, _LINES)}

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
