"""Expand each formula's terms into a dense matrix, fit it, and compare everything with R."""

from itertools import product

import numpy as np
import pytest

from formula import r_answers
from formula.list_frame import Declared, ListFrame
from gramian.formula import FactorVariable, bind


def frame_of(columns):
    declared = {
        name: Declared(columns[name], levels) for name, levels in r_answers.DECLARED_LEVELS.items()
    }
    return ListFrame(columns | declared)


TRAINING = frame_of(r_answers.TRAINING)
NEW_ROWS = frame_of(r_answers.NEW_ROWS)


def values_of(variable, frame):
    """A list of columns, with NaN where missing. A factor has one, of its codes."""
    if isinstance(variable, FactorVariable):
        codes = variable.codes(frame)
        return [np.where(codes < 0, np.nan, codes)]
    return variable.evaluate(frame, 0, frame.rows)


def part_columns(part, frame, fitted_rows):
    """The part's columns, by the index that names each."""
    variable = part.variable
    columns = values_of(variable, frame)
    if not isinstance(variable, FactorVariable):
        return dict(enumerate(columns))
    (codes,) = columns
    levels = [0, 1] if variable.logical else np.unique(variable.codes(TRAINING)[fitted_rows])
    dummies = {level: np.where(np.isnan(codes), np.nan, codes == level) for level in levels}
    if part.full_dummies:
        return dummies
    if variable.contrast == "sum":
        return {i + 1: dummies[level] - dummies[levels[-1]] for i, level in enumerate(levels[:-1])}
    return {level: dummies[level] for level in levels[1:]}


def design(model, frame, fitted_rows):
    """The coefficients' names, the model matrix and the offset."""
    named = [("(Intercept)", np.ones(frame.rows))] if model.intercept else []
    for term in model.terms:
        parts = [part_columns(part, frame, fitted_rows) for part in term.parts]
        for slowest_first in product(*reversed(parts)):
            indexes = slowest_first[::-1]
            factors = [part[index] for part, index in zip(parts, indexes, strict=True)]
            named.append((term.coefficient_name(indexes), np.prod(factors, axis=0)))
    names, columns = zip(*named, strict=True)
    offset = sum(
        (values_of(variable, frame)[0] for variable in model.offsets), np.zeros(frame.rows)
    )
    return list(names), np.column_stack(columns), offset


def independent_columns(matrix):
    kept = np.zeros(matrix.shape[1], dtype=bool)
    for index, column in enumerate(matrix.T):
        basis = np.linalg.qr(matrix[:, kept]).Q
        remainder = column - basis @ (basis.T @ column)
        kept[index] = np.linalg.norm(remainder) > 1e-7 * np.linalg.norm(column)
    return kept


def least_squares(matrix, response):
    q, r = np.linalg.qr(matrix)
    coef = np.linalg.solve(r, q.T @ response)
    sigma = np.linalg.norm(response - matrix @ coef) / np.sqrt(len(response) - len(coef))
    return coef, sigma * np.linalg.norm(np.linalg.inv(r), axis=1)


@pytest.mark.filterwarnings("ignore::gramian.errors.GramianWarning")
@pytest.mark.parametrize("r", r_answers.ANSWERS, ids=lambda answer: answer.formula)
def test_the_model_is_the_one_r_fits(r):
    model = bind(r.formula, TRAINING)
    weights = r_answers.WEIGHTS if r.weighted else np.ones(TRAINING.rows)
    needed = [weights, *(values_of(variable, TRAINING)[0] for variable in model.variables)]
    rows = np.flatnonzero(~np.isnan(needed).any(axis=0))
    names, matrix, offset = design(model, TRAINING, rows)

    assert [term.label for term in model.terms] == r.terms
    assert names == r.names
    assert len(rows) == r.nobs
    matrix = matrix[rows]
    gap = np.abs(r_answers.fingerprint(matrix, rows) - r.fingerprint)
    assert (gap <= 1e-13 * np.abs(matrix).sum(axis=0)).all()

    kept = independent_columns(matrix)
    assert (~kept).tolist() == r.aliased.tolist()
    response = (values_of(model.response, TRAINING)[0] - offset)[rows]
    root = np.sqrt(weights[rows])
    coef, se = least_squares(root[:, np.newaxis] * matrix[:, kept], root * response)
    assert (np.abs(coef - r.coef[kept]) <= 1e-9 * np.maximum(np.abs(coef), se)).all()
    np.testing.assert_allclose(se, r.se[kept], rtol=1e-9)

    _, new_matrix, new_offset = design(model, NEW_ROWS, rows)
    predictions = new_matrix[:, kept] @ coef + new_offset
    np.testing.assert_allclose(
        predictions[r.estimable], r.predictions[r.estimable], rtol=1e-9, atol=1e-9
    )
