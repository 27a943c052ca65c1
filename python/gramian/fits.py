"""Many fits of one model, as columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from gramian.formula.frame import Floats
from gramian.model.distributions import t_critical, two_sided_t
from gramian.model.fitted import Fitted
from gramian.model.linear_model import LinearModel
from gramian.model.notes import covariance_warnings, fit_warnings, general_notes
from gramian.report import tables
from gramian.text import counted, listing

if TYPE_CHECKING:
    import pandas as pd


class RowPasses(Protocol):
    """Each result has a column for each fit."""

    def row_values(self, *, residuals: bool) -> Floats: ...

    def predict(self, new: Any) -> Floats: ...


class Fits:
    """One model fitted to many responses. Each table has a row for each response.

    Pickled, it keeps no rows: it still has its tables, and predicts.
    """

    def __init__(self, labels: Sequence[Any], fits: Sequence[Fitted], passes: RowPasses) -> None:
        self._labels = list(labels)
        self._passes = passes
        self._text = fits[0].specification.text.partition("~")[2].strip()
        # A level may have no rows in some fits, so their columns can differ.
        widest_first = sorted({fit.names for fit in fits}, key=lambda names: (-len(names), names))
        self._names = list(dict.fromkeys(name for names in widest_first for name in names))
        self._coef = self._stacked(fits, lambda fit: fit.core.coefficients())
        self._se = self._stacked(fits, Fitted.standard_errors)
        self._test_df = np.array([[fit.test_df] for fit in fits])
        self._models = [tables.model_statistics(LinearModel(fit)) for fit in fits]
        self._warnings = self._gathered([fit_warnings(f) + covariance_warnings(f) for f in fits])
        self._notes = self._gathered([general_notes(fit) for fit in fits])
        if len(widest_first) > 1:
            self._warnings.append(
                "A factor's level has no rows for some responses. Their coefficients for it are "
                "NaN, and if it was the reference level, the next one takes its place."
            )
        if len({fit.core.rows().incomplete for fit in fits}) > 1:
            self._notes.append("A response's missing values drop rows from its own fit alone.")

    def _stacked(self, fits: Sequence[Fitted], values_of: Callable[[Fitted], Floats]) -> Floats:
        places = {name: place for place, name in enumerate(self._names)}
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

    def _table(self, values: Floats) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(values, index=self._index(), columns=self._names, copy=True)

    def _index(self) -> pd.Index[Any]:
        import pandas as pd

        index: pd.Index[Any] = pd.Index(self._labels, name="response")
        return index

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return f"<gramian.Fits: {counted(len(self), 'response')} ~ {self._text}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def coef(self) -> pd.DataFrame:
        """The coefficients; NaN for an aliased column."""
        return self._table(self._coef)

    @property
    def se(self) -> pd.DataFrame:
        """Their standard errors."""
        return self._table(self._se)

    @property
    def t(self) -> pd.DataFrame:
        """Each coefficient over its standard error."""
        with np.errstate(all="ignore"):
            return self._table(self._coef / self._se)

    @property
    def p(self) -> pd.DataFrame:
        """Two-sided p-values."""
        return self._table(two_sided_t(self.t.to_numpy(), self._test_df))

    @property
    def notes(self) -> list[str]:
        """Everything that the user should know of these fits."""
        return self._notes + self._warnings

    def glance(self) -> pd.DataFrame:
        """The columns of `Fit.glance`, with a row for each fit."""
        return tables.glance_of(self._models, self._test_df[:, 0]).set_index(self._index())

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """The columns of `Fit.tidy` after `response`, for each coefficient of each fit."""
        margins = t_critical(level, self._test_df) * self._se
        terms = self._names * len(self)
        table = tables.tidy_of(terms, self._coef, self._se, self.t, self.p, margins)
        table.insert(0, "response", self._index().repeat(len(self._names)))
        return table

    @property
    def residuals(self) -> Floats:
        """A row for each input row and a column for each fit; NaN where a fit left the row out."""
        return self._passes.row_values(residuals=True)

    @property
    def fitted(self) -> Floats:
        """Laid out like `residuals`."""
        return self._passes.row_values(residuals=False)

    def predict(self, new: Any) -> Floats:
        """A row for each row of `new`, and a column for each fit."""
        return self._passes.predict(new)
