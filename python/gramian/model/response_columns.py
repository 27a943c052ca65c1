"""The fits of many responses, gathered into columns."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.arrays import Floats
from gramian.data import outputs
from gramian.model import covariance
from gramian.model.covariance import Request
from gramian.model.fit_columns import StatisticColumns
from gramian.model.fitted import Fitted
from gramian.model.notes import covariance_warnings, fit_warnings, general_notes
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
        for shared, names in zip(passes.shared, each_names, strict=True):
            coef, se, perfect = shared.core.estimates_of_each()
            for responses, fit in _alike(passes, shared, perfect, request):
                positions = [shared.positions[response] for response in responses]
                self.test_df[positions] = fit.test_df
                if self._robust_f is not None:
                    se[responses] = fit.standard_errors()
                    self._robust_f[positions] = overall_f(fit)
                own_warnings = fit_warnings(fit) + covariance_warnings(fit)
                own_notes = general_notes(fit)
                for position in positions:
                    warnings[position], notes[position] = own_warnings, own_notes
            cells = np.ix_(
                np.array(shared.positions), np.array([places[name] for name in names], int)
            )
            self.coef[cells], self.se[cells] = coef, se
        self.warnings, self.notes = self._gathered(warnings), self._gathered(notes)
        if len(widest_first) > 1:
            self.warnings.append(
                "A factor's level has no rows for some responses. Their coefficients for it are "
                "NaN, and if it was the reference level, the next one takes its place."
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
