"""What a search found, and how it got there."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.data import outputs
from gramian.layout.document import Document, Printable
from gramian.selection.grids import grid_of
from gramian.selection.space import Outcome, Space

if TYPE_CHECKING:
    import pandas as pd

    from gramian.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class Selection[Model: Fit](Printable):
    """What `step` or `prune_vif` chose. It prints as text, and shows as HTML in a notebook."""

    fit: Model
    """The chosen model, on the rows of the fit that it was chosen from."""

    path: pd.DataFrame
    """A row for the start, and one for each step.

    What the step did is in `action`, `term`, `df`, and `p_value` (`step`) or `vif` (`prune_vif`).
    The model that it led to is in `df_resid`, `rss`, `aic`, `bic`, `r2` and `r2_change`.
    """

    notes: list[str]
    """What else you should know of the search, as short sentences."""
    _title: str = field(repr=False)

    @property
    def terms(self) -> list[str]:
        """The chosen model's terms."""
        return list(self.fit._results.specification.term_labels)

    @property
    def formula(self) -> str:
        """The chosen model's formula."""
        return self.fit._results.specification.text

    def _document(self) -> Document:
        grid = grid_of(self.path)
        return Document([[self._title], [grid], [f"Selected: {self.formula}"], self.notes])


@dataclass
class Trail:
    """The models that a search has been at."""

    outcomes: list[Outcome]
    moves: list[tuple[str, int]] = field(default_factory=list)

    def add(self, action: str, term: int, outcome: Outcome) -> None:
        self.moves.append((action, term))
        self.outcomes.append(outcome)

    def path(self, space: Space, **by_move: Any) -> pd.DataFrame:
        statistics = space.statistics(self.outcomes)
        df, r2 = statistics["df_resid"], statistics["r2"]
        columns = {
            "action": outputs.text(["start", *(action for action, _ in self.moves)]),
            "term": outputs.text(["", *(space.labels[term] for _, term in self.moves)]),
            "df": np.abs(np.concatenate([[0], df[1:] - df[:-1]])),
            **{name: np.array([np.nan, *values]) for name, values in by_move.items()},
            **{name: statistics[name] for name in ("df_resid", "rss", "aic", "bic", "r2")},
            "r2_change": np.concatenate([[np.nan], r2[1:] - r2[:-1]]),
        }
        return outputs.frame(columns, outputs.numbered(len(df), "step"))
