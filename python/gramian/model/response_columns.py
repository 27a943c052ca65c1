"""The fits of many responses, gathered into columns."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data import outputs
from gramian.model import covariance
from gramian.model.blueprint import TermPlan
from gramian.model.covariance import Request
from gramian.model.fit_columns import StatisticColumns
from gramian.model.fitted import Fitted
from gramian.model.notes import (
    covariance_warnings,
    fit_warnings,
    general_notes,
    undefined_statistics,
)
from gramian.model.responses import ManyResponses, SharedFit
from gramian.model.wald import overall_f
from gramian.text import listing

if TYPE_CHECKING:
    import pandas as pd


class ResponseColumns:
    """Implements `FitColumns`."""

    noun = "response"

    def __init__(
        self, labels: Sequence[Any], passes: ManyResponses, request: Request | None
    ) -> None:
        self._labels = list(labels)
        self._passes = passes
        self.model = f" ~ {passes.specification.right_side}"
        # A level may have no rows in some fits, so their columns can differ.
        each_names = [passes.specification.coefficient_names(s.core) for s in passes.shared]
        widest_first = sorted(set(each_names), key=lambda names: (-len(names), names))
        self.names: Sequence[str] = [*dict.fromkeys(n for names in widest_first for n in names)]
        self.coef, self.se = np.full((2, len(labels), len(self.names)), np.nan)
        self.test_df = np.zeros(len(labels), np.int64)
        self._robust_f = None if request is None else np.zeros(len(labels))
        self._statistics: StatisticColumns | None = None

        places = {name: place for place, name in enumerate(self.names)}
        warnings: list[list[str]] = [[]] * len(labels)
        notes = warnings.copy()
        levels = _levels_of_any(passes) if len(widest_first) > 1 else {}
        for shared, names in zip(passes.shared, each_names, strict=True):
            coef, se, perfect = shared.core.estimates_of_each()
            for responses, fit in _alike(passes, shared, perfect, request):
                positions = [shared.positions[response] for response in responses]
                self.test_df[positions] = fit.test_df
                if self._robust_f is not None:
                    se[responses] = fit.standard_errors()
                    self._robust_f[positions] = overall_f(fit)
                own_warnings = fit_warnings(fit) + covariance_warnings(fit)
                own_notes = general_notes(fit) + undefined_statistics(fit)
                for position in positions:
                    warnings[position], notes[position] = own_warnings, own_notes
            if unlike := _measured_from_other_levels(shared, levels):
                coef[:, unlike] = se[:, unlike] = np.nan
            cells = np.ix_(
                np.array(shared.positions), np.array([places[name] for name in names], int)
            )
            self.coef[cells], self.se[cells] = coef, se
        self.warnings, self.notes = self._gathered(warnings), self._gathered(notes)
        if len(widest_first) > 1:
            self.warnings.append(
                "A factor's level has no rows for some responses. Their coefficients for it are "
                "NaN, and if it is the reference level, so are all that are measured from it."
            )
        if len({shared.core.rows().incomplete for shared in passes.shared}) > 1:
            self.notes.append("A response's missing values drop rows from its own fit alone.")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_statistics": self.statistics()}

    def _gathered(self, messages: list[list[str]]) -> list[str]:
        """Each message once, after the fits that it is about, unless that is all of them."""
        subjects: dict[str, list[str]] = {}
        for label, own in zip(self._labels, messages, strict=True):
            for message in own:
                subjects.setdefault(message, []).append(str(label))
        return [
            message if len(labels) == len(self._labels) else f"{listing(labels)}: {message}"
            for message, labels in subjects.items()
        ]

    @property
    def index(self) -> "pd.Index[Any]":
        return outputs.labels(self._labels, "response")

    def statistics(self) -> StatisticColumns:
        if self._statistics is None:
            each = [core.statistics() for core in self._passes.each_core()]
            self._statistics = StatisticColumns.of(
                lambda name: np.array([getattr(statistics, name) for statistics in each])
            )
            if self._robust_f is not None:
                self._statistics = self._statistics._replace(f_statistic=self._robust_f)
        return self._statistics

    def row_values(self, *, residuals: bool) -> Floats:
        return self._passes.row_values(residuals=residuals)

    def predict(self, new: Any) -> Floats:
        return self._passes.predict(new)


def _levels_of_any(passes: ManyResponses) -> dict[int, list[int]]:
    """For each input that is a factor, the levels that have rows for some response."""
    return {
        input: sorted({level for shared in passes.shared for level in shared.core.levels(input)})
        for input, _, _ in passes.shared[0].blueprint.factors
    }


def _measured_from_other_levels(shared: SharedFit, levels: dict[int, list[int]]) -> list[int]:
    """The columns whose names stand for other contrasts here than in a fit that has every level."""

    def is_rebased(inputs: Sequence[int], coding: _core.Coding) -> bool:
        every = levels.get(inputs[0])
        if every is None or coding == _core.Coding.full:
            return False
        own = shared.core.levels(inputs[0])
        return own != every if coding == _core.Coding.sum else own[0] != every[0]

    def is_baseline(other: TermPlan, term: TermPlan) -> bool:
        """Whether `other` holds the level from which `term` is measured, or is `term`."""
        own, theirs = ({inputs[0] for inputs, _ in each} for each in (term, other))
        contrasted = {inputs[0] for inputs, coding in other if coding != _core.Coding.full}
        return own - levels.keys() == theirs - levels.keys() and contrasted <= own

    terms = [*shared.blueprint.terms, ()]  # The intercept's number is -1.
    rebased = [term for term in terms if any(is_rebased(*part) for part in term)]
    if not rebased:
        return []
    is_unlike = [any(is_baseline(other, term) for term in rebased) for other in terms]
    return [column for column, (term, _) in enumerate(shared.core.columns()) if is_unlike[term]]


def _alike(
    passes: ManyResponses, shared: SharedFit, perfect: list[int], request: Request | None
) -> Iterator[tuple[list[int], Fitted]]:
    """Sets of responses that differ only in their classical estimates, each with one's fit."""
    every = range(len(shared.positions))
    apart = perfect if request is None else every
    rest = sorted(set(every).difference(apart))
    for responses in filter(None, [rest, *([response] for response in apart)]):
        core, robust = shared.core.for_response(responses[0]), None
        if request is not None and shared.rows is not None:
            robust = covariance.compute(request, core, shared.rows.source, passes.threads)
        yield responses, Fitted(passes.specification, core, None, passes.threads, robust)
