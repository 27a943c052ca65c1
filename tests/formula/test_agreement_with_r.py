"""Fit each formula, and compare everything with R."""

import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from data.libraries import LIBRARIES
from formula import r_answers
from gramian import _core
from gramian.data.table import require_table
from gramian.formula.binding import bind

# Warnings that some of the formulas rightly give, and that have tests of their own.
EXPECTED_WARNINGS = "aliased|crosses terms|on the right side|boundary knots|intervals|df is too"


def in_each_library(columns):
    declared = {
        name: pd.Categorical(columns[name], levels)
        for name, levels in r_answers.DECLARED_LEVELS.items()
    }
    frame = pd.DataFrame(columns | declared)
    return {name: convert(frame) for name, convert in LIBRARIES.items()}


TRAINING = in_each_library(r_answers.TRAINING)
NEW_ROWS = in_each_library(r_answers.NEW_ROWS)


def answers(first=0, every=1):
    return pytest.mark.parametrize("r", r_answers.ANSWERS[first::every], ids=lambda r: r.formula)


@pytest.fixture(autouse=True)
def _expected_warnings():
    warnings.filterwarnings("ignore", f"(?s).*({EXPECTED_WARNINGS})", gm.GramianWarning)


def assert_agrees(r, library="pandas", method="auto"):
    weights = r_answers.WEIGHTS if r.weighted else None
    fit = gm.lm(r.formula, TRAINING[library], weights=weights, method=method)

    assert fit.coef.index.tolist() == r.names
    assert fit.nobs == r.nobs
    assert fit.aliased == np.array(r.names)[r.aliased].tolist()
    gap = np.abs(fit.coef.to_numpy() - r.coef)
    assert (gap <= 1e-9 * np.maximum(np.abs(r.coef), r.se))[~r.aliased].all()
    assert fit.coef[r.aliased].isna().all()
    assert_allclose(fit.se, r.se, rtol=1e-9)

    matrix = fit.model_matrix()
    gap = np.abs(r_answers.fingerprint(matrix.to_numpy(), matrix.index) - r.fingerprint)
    assert (gap <= 1e-13 * matrix.abs().sum()).all()

    unpredictable = (~r.estimable & ~np.isnan(r.predictions)).sum()
    warning = pytest.warns(gm.GramianWarning, match=f"Not estimable, .*: {unpredictable} row")
    with warning if unpredictable else nullcontext():
        predictions = fit.predict(NEW_ROWS[library])
    assert_allclose(predictions, np.where(r.estimable, r.predictions, np.nan), 1e-9, 1e-9)
    return fit


@answers()
def test_the_fit_is_the_one_r_gives(r):
    assert_agrees(r)
    model = bind(r.formula, require_table(TRAINING["pandas"], "data"))
    assert [term.label for term in model.terms] == r.terms


@answers(first=1, every=3)
@pytest.mark.parametrize("library", ["polars", "arrow", "dict"])
def test_every_kind_of_table_agrees(r, library):
    assert_agrees(r, library)


@answers(first=2, every=6)
@pytest.mark.parametrize("method", ["auto", "qr"])
@pytest.mark.parametrize("isa", _core.supported_isas())
def test_every_method_and_instruction_set_agrees(r, method, isa, monkeypatch):
    monkeypatch.setenv("GRAMIAN_ISA", isa)
    assert assert_agrees(r, method=method).solver.isa == isa
