"""What cross-validation found."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gramian.arrays import Floats, GroupCodes
from gramian.data.frame import Level
from gramian.formula.labels import level_label
from gramian.layout.document import Document, Grid, Printable
from gramian.layout.numbers import aligned, significant
from gramian.validation import plots
from gramian.validation.refitting import FoldScore

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from gramian.fit import Fit

_MEASURES = ("rmse", "mae", "r2")
_MOST_FOLDS_SHOWN = 20

LEAVE_ONE_OUT = "leave-one-out"

type ByRow = tuple[Floats, GroupCodes | None]
"""The predictions and the assignment."""


class ScoredFold(NamedTuple):
    repeat: int
    label: Level
    score: FoldScore


class CrossValidation(Printable):
    """What `cross_validate` found. It prints as text, and shows as HTML in a notebook."""

    def __init__(
        self,
        fit: Fit,
        scheme: str,
        scored: Sequence[ScoredFold],
        by_row: Callable[[], ByRow],
        notes: list[str],
    ) -> None:
        self._fit, self._scheme, self._scored = fit, scheme, scored
        self._by_row: ByRow | Callable[[], ByRow] = by_row
        self.notes = notes
        """What else you should know of the scores, as short sentences."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_by_row": self._rows()}

    def _rows(self) -> ByRow:
        if callable(self._by_row):
            self._by_row = self._by_row()
        return self._by_row

    @property
    def predictions(self) -> Floats:
        """Each input row's out-of-fold prediction, or NaN; with repeats, a column for each."""
        return self._rows()[0]

    @property
    def assignment(self) -> GroupCodes | None:
        """Each row's fold from 0, or -1, shaped like `predictions`. None for leave-one-out."""
        return self._rows()[1]

    @property
    def rmse(self) -> float:
        """The root mean square error: the mean over folds, or pooled for leave-one-out."""
        return mean_over_folds(fold.score.rmse for fold in self._scored)

    @property
    def mae(self) -> float:
        """The mean absolute error, averaged like `rmse`."""
        return mean_over_folds(fold.score.mae for fold in self._scored)

    @property
    def r2(self) -> float:
        """R-squared, averaged like `rmse` over the folds that have one."""
        return mean_over_folds(fold.score.r2 for fold in self._scored)

    @property
    def folds(self) -> pd.DataFrame:
        """A row for each fold: `repeat`, `fold`, the `n` rows scored, `rmse`, `mae` and `r2`.

        Leave-one-out has one row, for all its folds together.
        """
        import pandas as pd

        rows = [(repeat, label, *score[:4]) for repeat, label, score in self._scored]
        return pd.DataFrame(rows, columns=["repeat", "fold", "n", *_MEASURES])

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the folds' scores and their means; for leave-one-out, each row's error.

        Args:
            ax: matplotlib Axes to draw on, in place of a new figure. Of the folds' scores, it takes
                the RMSE.
        """
        title = f"Cross-validation: {self._scheme}"
        if self._scheme == LEAVE_ONE_OUT:
            errors = self._fit.fitted - self.predictions + self._fit.residuals
            return plots.errors_by_row(title, self.predictions, errors, self.rmse, ax)
        return plots.scores_by_fold(title, self.folds, [self.rmse, self.mae, self.r2], ax)

    def _document(self) -> Document:
        title = [f"Cross-validation: {self._scheme}", self._fit._results.specification.text]
        rmse, mae, r2 = map(significant, (self.rmse, self.mae, self.r2))
        kind = "Pooled" if self._scheme == LEAVE_ONE_OUT else f"Mean of {len(self._scored):,} folds"
        means = [f"{kind}: RMSE {rmse}, MAE {mae}, R-squared {r2}"]
        is_short = 1 < len(self._scored) <= _MOST_FOLDS_SHOWN
        return Document([title, [self._grid()] if is_short else [], means, self.notes])

    def _grid(self) -> Grid:
        repeats, labels, scores = zip(*self._scored, strict=True)
        columns = {
            **({"repeat": list(map(str, repeats))} if repeats[-1] else {}),
            "fold": list(map(level_label, labels)),
            "n": [f"{score.n:,}" for score in scores],
            **{name: aligned([getattr(s, name) for s in scores], 4) for name in _MEASURES},
        }
        return Grid(list(columns), list(zip(*columns.values(), strict=True)), left_aligned=())


def mean_over_folds(scores: Iterable[float]) -> float:
    """Of those that exist: a fold may have no predictable row, or one value of the response."""
    known = [score for score in scores if not math.isnan(score)]
    return math.fsum(score / len(known) for score in known) if known else math.nan
