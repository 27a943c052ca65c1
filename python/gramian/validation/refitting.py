"""Out-of-fold predictions, from models that learn nothing from the rows that they predict."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from gramian import _core
from gramian.arrays import Flags, Floats
from gramian.data.rows import Computed, Feed, Rows, zeros
from gramian.errors import DataError, collecting_warnings
from gramian.formula.relearning import data_dependent, relearnt
from gramian.formula.scope import Frequencies
from gramian.formula.variables import Variable
from gramian.model.fitted import Fitted
from gramian.model.fitting import fit_auxiliary
from gramian.model.formula_specification import FormulaSpecification, feed_for
from gramian.validation.folds import Folds


class FoldScore(NamedTuple):
    n: int
    rmse: float
    mae: float
    r2: float
    unpredictable: int

    @staticmethod
    def of(score: _core.Score) -> "FoldScore":
        return FoldScore(score.rows, score.rmse, score.mae, score.r2, score.unpredictable)


def learnt_variables(fit: Fitted) -> list[Variable]:
    """Those that each training set must learn for itself."""
    specification, table = fit.specification, fit.data.table
    if not isinstance(specification, FormulaSpecification) or table is None:
        return []
    with without_repeated_warnings():
        return data_dependent(specification.terms, table, _frequencies(fit))


def _frequencies(fit: Fitted) -> Frequencies:
    """They are the last input."""
    if fit.specification.weighting.frequency is None:
        return None
    return cache(partial(fit.data.rows.numbers, -1))


def out_of_fold(
    fit: Fitted, folds: Folds, learnt: list[Variable]
) -> tuple[list[FoldScore], Floats]:
    """Each fold's score, and each row's prediction."""
    if not learnt:
        source, k = fit.data.rows.source, len(folds.labels)
        scores, predictions = _core.cross_validate(fit.core, source, folds.codes, k, fit.threads)
        return list(map(FoldScore.of, scores)), predictions

    results, predictions = [], np.full(len(folds.codes), np.nan)
    with without_repeated_warnings():
        for held, core, rows in models_by_fold(fit, folds, learnt):
            alone = held.astype(np.int32) - 1
            (score,), values = _core.cross_validate(core, rows.source, alone, 1, fit.threads)
            np.copyto(predictions, values, where=held)
            # A held-out value may also fall outside every interval, or a function's domain.
            unpredictable = int(np.count_nonzero(held)) - score.rows
            results.append(FoldScore.of(score)._replace(unpredictable=unpredictable))
    return results, predictions


def models_by_fold(
    fit: Fitted, folds: Folds, learnt: list[Variable]
) -> Iterator[tuple[Flags, _core.Fit, Rows]]:
    """For each fold: its rows, and a fit of all the rows with the constants of the other folds."""
    left_out = np.isnan(fit.read_rows(["fitted"])[0])
    for fold, label in enumerate(folds.labels):
        in_fold = folds.codes == fold
        try:
            model = (
                _relearn(fit, learnt, in_fold, left_out) if learnt else (fit.core, fit.data.rows)
            )
        except DataError as error:
            raise DataError(f"Without the rows of fold {label!r}: {error}") from None
        yield in_fold & ~left_out, *model


def without_repeated_warnings() -> AbstractContextManager[object]:
    """The formula's own were given at the fit, and some fold is always beyond the others' range."""
    return collecting_warnings()


def _relearn(
    fit: Fitted, learnt: list[Variable], held: Flags, left_out: Flags
) -> tuple[_core.Fit, Rows]:
    specification, (rows, table) = fit.specification, fit.data
    assert isinstance(specification, FormulaSpecification)
    assert table is not None
    variables, feeds = dict(specification.variables), list(rows.feeds)
    frequencies = _frequencies(fit)
    for old in learnt:
        new = variables[old.label] = relearnt(specification.terms, old, table, ~held, frequencies)
        feeds[list(variables).index(old.label)] = _sparing(feed_for(new, table), held)
    model = FormulaSpecification(
        specification.terms, list(variables.values()), specification.weighting
    ).blueprint()
    # New breaks could let in a row that the fit left out.
    feeds.append(zeros(rows.count, left_out))
    model = model._replace(input_names=[*model.input_names, "left out"])
    rows = replace(rows, feeds=feeds)
    return fit_auxiliary(model, rows, fit.threads)[0], rows


def _sparing(feed: Feed, held: Flags) -> Feed:
    """An undefined value in a held-out row is missing, and not an error."""
    if not isinstance(feed, Computed):
        return feed

    def evaluate(start: int, stop: int) -> list[Floats]:
        columns = feed.evaluate(start, stop)
        return [np.where(np.isinf(values) & held[start:stop], np.nan, values) for values in columns]

    return Computed(feed.count, evaluate, feed.check)
