"""The table that R was asked about, its answers, and the published data."""

import json
from pathlib import Path

import pandas as pd
import pytest

import gramian as gm

_FIXTURES = Path(__file__).parents[1] / "fixtures" / "selection"
_SHARED = Path(__file__).parents[3] / "shared" / "data"

TABLE = pd.read_csv(_FIXTURES / "table.csv")


def answers(name):
    """As pytest's parameters."""
    cases = map(json.loads, (_FIXTURES / f"{name}.jsonl").read_text().splitlines())
    return [
        pytest.param(case, id=" ".join(v for v in case.values() if isinstance(v, str)))
        for case in cases
    ]


def fit_of(case, table=TABLE):
    weights = {name: case.get(name) for name in ("weights", "freq_weights")}
    return gm.lm(case["formula"], table, **weights)


def published(name):
    path = _SHARED / f"{name}.csv"
    if not path.exists():
        pytest.skip(f"{path.name} is not in ../shared/data")
    return pd.read_csv(path)
