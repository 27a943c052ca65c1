"""R's answers, as written by `fixtures/inference/generate.R`, and the fits that they are for."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from formula.frames import EXAMPLE
from quiet import quiet_lm

_FOLDER = Path(__file__).parents[1] / "fixtures" / "inference"

TABLES = {
    name: pd.DataFrame(columns)
    for name, columns in json.loads((_FOLDER / "tables.json").read_text()).items()
}
EIGHT_ROWS = pd.DataFrame(EXAMPLE)


def assert_agrees(actual, expected):
    """To eight digits. R's NA is None."""
    assert_allclose(np.asarray(actual, float), np.asarray(expected, float), rtol=1e-8, atol=0)


def figures(test):
    """In the order of the fixture: the statistic, the p-value and the degrees of freedom."""
    return [test.statistic, test.p_value, *([] if test.df is None else np.ravel(test.df))]


class Case:
    def __init__(self, answers):
        self.r = answers
        self.data = TABLES[answers["table"]]
        self.options = {
            "weights": "w" if answers["weights"] else None,
            "freq_weights": "f" if answers["frequencies"] else None,
        }

    def lm(self, formula=None, **options):
        return quiet_lm(formula or self.r["formula"], self.data, **self.options, **options)

    @cached_property
    def fit(self):
        return self.lm()

    def __str__(self):
        return ", ".join([self.r["formula"], self.r["table"], *filter(None, self.options.values())])


CASES = [Case(json.loads(line)) for line in (_FOLDER / "answers.jsonl").read_text().splitlines()]


def cases_with(key):
    return pytest.mark.parametrize("case", [c for c in CASES if c.r[key] is not None], ids=str)


every_case = cases_with("formula")
