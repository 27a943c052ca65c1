"""How the predictors bear on one another, from the triangular factor."""

from typing import TYPE_CHECKING

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.errors import warn
from gramian.inference.columns import terms_of_effects
from gramian.model.fitted import Fitted, triangular_factor
from gramian.model.fitting import refit
from gramian.model.linear_model import LinearModel
from gramian.model.subject import without_effects

if TYPE_CHECKING:
    import pandas as pd


def vif(fit: LinearModel) -> "pd.DataFrame":
    """Each term's variance inflation factor.

    For a term of several columns it is Fox and Monette's generalised factor, and `vif ** (1 / df)`
    is on the scale of the others. The model is taken without its aliased columns, so a term that
    has no other gets NaN.

    Returns:
        By term: `vif`, and its number of columns, `df`.
    """
    import pandas as pd

    fitted = without_effects(fit, "gm.vif")
    if not fitted.specification.intercept:
        warn("There is no intercept, so these variance inflation factors are uncentred.")
    logarithms, df = log_inflation(fitted)
    with np.errstate(over="ignore"):
        columns = {"vif": np.exp(logarithms), "df": df}
    return pd.DataFrame(columns, index=list(fitted.specification.term_labels))


def log_inflation(fit: Fitted) -> tuple[Floats, list[int]]:
    """For each term. With correlations C, its factor is det(C[t, t]) det(inv(C)[t, t])."""
    factor = fit.correlation_factor()
    inverse = np.asarray(np.linalg.inv(factor), np.float64)
    terms = terms_of_effects(fit.core)[int(fit.specification.intercept) :]
    members = [np.flatnonzero(terms == term) for term in range(len(fit.specification.term_labels))]
    logarithms = [
        _log_gram_determinant(factor[:, own]) + _log_gram_determinant(inverse[own].T)
        if len(own)
        else np.nan
        for own in members
    ]
    return np.maximum(logarithms, 0), [len(own) for own in members]


def correlation(fit: LinearModel) -> "pd.DataFrame":
    """The correlations of the design's columns, over the rows that were used, with their weights.

    Returns:
        A square table, without the intercept. Aliased columns are included, and a constant one has
        NaN.
    """
    import pandas as pd

    fitted = without_effects(fit, "gm.correlation")
    core = fitted.core
    if not fitted.specification.intercept:
        core = refit(fitted, fitted.specification.blueprint().terms, intercept=True)
    norms = centred_norms(core)[1:]
    unit_columns = triangular_factor(core)[1:, 1:] / norms
    matrix = np.clip(unit_columns.T @ unit_columns, -1, 1)
    constant = np.isnan(norms)
    np.fill_diagonal(matrix, 1)
    matrix[constant] = matrix[:, constant] = np.nan
    names = fitted.index()[int(fitted.specification.intercept) :]
    return pd.DataFrame(matrix, index=names, columns=names.view())


def centred_norms(core: _core.Fit) -> Floats:
    """Of each column of a fit with an intercept; NaN where it varies only by rounding."""
    norms = np.hypot.reduce(triangular_factor(core)[1:], axis=0, initial=0)
    return np.where(norms > core.roundings(), norms, np.nan)


def _log_gram_determinant(columns: Floats) -> float:
    return 2 * float(np.log(np.abs(np.diag(np.linalg.qr(columns, mode="r")))).sum())
