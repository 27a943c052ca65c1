"""Variance inflation factors, and what dropping a term does to them."""

import math

import numpy as np

from gramian.arrays import Floats
from gramian.inference.columns import kept_columns, terms_of_effects
from gramian.model.related import centred_columns
from gramian.model.results import Results, triangular_factor

# A factor that has fallen by 10^4 has lost two digits to cancellation, which is all that may go.
_MOST_FALL = math.log(1e4)


class Inflation:
    """With correlations C, a term's factor is det(C[t, t]) det(inv(C)[t, t]).

    The inverse is held as a root W, with W W' = inv(C) and a row for each kept column.
    """

    def __init__(self, fit: Results) -> None:
        factor = whole = fit.correlation_factor()
        if fit.specification.absorbed:
            factor, whole = _within_and_whole(fit)
        terms = terms_of_effects(fit.core)[int(fit.specification.intercept) :]
        self.df = np.bincount(terms, minlength=len(fit.specification.term_labels))
        """Each term's number of kept columns, which are adjacent."""

        self._root: Floats = np.asarray(np.linalg.inv(factor), np.float64)
        self._own = np.zeros(len(self.df))
        for term, columns in self._wide_terms():
            self._own[term] = _log_gram_determinant(whole[:, columns])
        self.logarithms = self._first = self._from_root()
        """Of each term's factor; NaN if it has no kept column."""

    def drop(self, term: int) -> bool:
        """Go to the model without this term, in O(p^2) for each of its columns.

        The other terms must keep their columns. False if digits were lost: then start afresh.
        """
        first = int(self.df[:term].sum())
        root = self._root
        for _ in range(self.df[term]):
            # What the other rows have along this one is the inflation that is due to it.
            row, root = root[first], np.concatenate([root[:first], root[first + 1 :]])
            root -= np.multiply.outer(np.einsum("ij,j", root, row), row / np.square(row).sum())
        stays = np.arange(len(self.df)) != term
        self._root, self.df = root, self.df[stays]
        self._own, self._first = self._own[stays], self._first[stays]
        self.logarithms = self._from_root()
        return not np.count_nonzero(self._first - self.logarithms > _MOST_FALL)

    def _from_root(self) -> Floats:
        # Cancellation may leave a row nothing, and an aliased term has no row.
        diagonal = np.maximum(np.einsum("ij,ij->i", self._root, self._root), 1)
        logarithms = np.full(len(self.df), np.nan)
        logarithms[np.arange(len(self.df)).repeat(self.df)] = np.log(diagonal)
        for term, rows in self._wide_terms():
            logarithms[term] = max(self._own[term] + _log_gram_determinant(self._root[rows].T), 0)
        return logarithms

    def _wide_terms(self) -> list[tuple[int, slice]]:
        """Those of several columns, and their columns."""
        wide = (self.df > 1).nonzero()[0].tolist()
        ends = self.df.cumsum().tolist() if wide else []
        return [(term, slice(ends[term] - self.df[term], ends[term])) for term in wide]


def _within_and_whole(fit: Results) -> tuple[Floats, Floats]:
    """The kept columns' triangles, less their fixed effects and less just their means.

    Both are in units of the latter's norms, as they would be beside the effects' dummies.
    """
    kept = kept_columns(fit.core)
    whole = triangular_factor(centred_columns(fit))[1:, 1 + kept]
    norms = np.hypot.reduce(whole, axis=0, initial=0)
    return fit.triangular_factor()[:, kept] / norms, whole / norms


def _log_gram_determinant(columns: Floats) -> float:
    with np.errstate(divide="ignore"):
        return 2 * float(np.log(np.abs(np.diag(np.linalg.qr(columns, mode="r")))).sum())
