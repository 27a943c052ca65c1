"""The fits of many responses, gathered into columns."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data import outputs
from gramian.model.fit_columns import StatisticColumns
from gramian.model.fitted import Fitted
from gramian.model.notes import covariance_warnings, fit_warnings, general_notes
from gramian.model.responses import ManyResponses
from gramian.model.wald import overall_f
from gramian.text import listing

if TYPE_CHECKING:
    import pandas as pd


class ResponseColumns:
    """Implements `FitColumns`. It keeps none of the fits that it is made from."""

    noun = "response"

    def __init__(
        self, labels: Sequence[Any], fits: Sequence[Fitted], passes: ManyResponses
    ) -> None:
        self._labels = list(labels)
        self._passes = passes
        self.model = f" ~ {fits[0].specification.right_side}"
        # A level may have no rows in some fits, so their columns can differ.
        widest_first = sorted({fit.names for fit in fits}, key=lambda names: (-len(names), names))
        self.names: Sequence[str] = [*dict.fromkeys(n for names in widest_first for n in names)]
        self.coef = self._stacked(fits, lambda fit: fit.core.coefficients())
        self.se = self._stacked(fits, Fitted.standard_errors)
        self.test_df = np.array([fit.test_df for fit in fits])
        self._each: Sequence[_core.Statistics] = [fit.statistics for fit in fits]
        self._f = np.array(list(map(overall_f, fits)))
        self._statistics: StatisticColumns | None = None
        self.warnings = self._gathered([fit_warnings(f) + covariance_warnings(f) for f in fits])
        # Responses that were reduced together have the same rows, and so the same notes.
        notes: list[list[str]] = [[] for _ in fits]
        for shared in passes.shared:
            common = general_notes(fits[shared.positions[0]])
            for position in shared.positions:
                notes[position] = common
        self.notes = self._gathered(notes)
        if len(widest_first) > 1:
            self.warnings.append(
                "A factor's level has no rows for some responses. Their coefficients for it are "
                "NaN, and if it was the reference level, the next one takes its place."
            )
        if len({shared.core.rows().incomplete for shared in passes.shared}) > 1:
            self.notes.append("A response's missing values drop rows from its own fit alone.")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_statistics": self.statistics(), "_each": ()}

    def _stacked(self, fits: Sequence[Fitted], values_of: Callable[[Fitted], Floats]) -> Floats:
        if all(fit.names == fits[0].names for fit in fits):
            return np.array([values_of(fit) for fit in fits])
        places = {name: place for place, name in enumerate(self.names)}
        by_names = {names: [places[n] for n in names] for names in {fit.names for fit in fits}}
        stacked = np.full((len(fits), len(places)), np.nan)
        for row, fit in zip(stacked, fits, strict=True):
            row[by_names[fit.names]] = values_of(fit)
        return stacked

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
            each = self._each
            classical = StatisticColumns.of(lambda name: np.array([getattr(s, name) for s in each]))
            self._statistics = classical._replace(f_statistic=self._f)
        return self._statistics

    def row_values(self, *, residuals: bool) -> Floats:
        return self._passes.row_values(residuals=residuals)

    def predict(self, new: Any) -> Floats:
        return self._passes.predict(new)
