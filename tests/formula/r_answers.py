"""R's answers for several hundred formulas, as written by `fixtures/formulas/generate.R`."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_FOLDER = Path(__file__).parents[1] / "fixtures" / "formulas"
_TABLES = json.loads((_FOLDER / "tables.json").read_text(encoding="utf-8"))

TRAINING: dict[str, list] = _TABLES["training"]
"""Columns of floats, ints, strings or bools, with None for a missing cell."""

NEW_ROWS: dict[str, list] = _TABLES["new_rows"]

DECLARED_LEVELS: dict[str, list[str]] = _TABLES["declared_levels"]
"""The columns that are categoricals in both tables. The other string columns are text."""

WEIGHTS = np.array(_TABLES["weights"], dtype=float)
"""Positive, or NaN. They are no column of the table, so that `.` never takes them."""


@dataclass(frozen=True)
class Answer:
    formula: str
    weighted: bool
    terms: list[str]
    names: list[str]
    coef: np.ndarray
    """NaN for an aliased column, and so is `se`."""

    se: np.ndarray
    nobs: int
    fingerprint: np.ndarray
    predictions: np.ndarray
    """For `NEW_ROWS`; NaN where an input is missing. Meaningless where not `estimable`."""

    estimable: np.ndarray

    @property
    def aliased(self):
        return np.isnan(self.coef)


def fingerprint(model_matrix, rows):
    """One number for each column of an unweighted model matrix, made of `rows` of `TRAINING`."""
    return np.cos(np.asarray(rows) + 1.0) @ model_matrix


def _read(line):
    fields = json.loads(line)
    for name in ("coef", "se", "fingerprint", "predictions"):
        fields[name] = np.array(fields[name], dtype=float)
    fields["estimable"] = np.array(fields["estimable"], dtype=bool)
    return Answer(**fields)


ANSWERS = [
    _read(line) for line in (_FOLDER / "answers.jsonl").read_text(encoding="utf-8").splitlines()
]
