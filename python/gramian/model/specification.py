"""What array fits and formula fits have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from gramian import _core
from gramian.data.rows import Rows
from gramian.data.table import Table
from gramian.data.vectors import Alignment
from gramian.model.blueprint import Blueprint
from gramian.model.weights import Weighting

INTERCEPT = "(Intercept)"


class Data(NamedTuple):
    """Rows for a pass, and the table that they came from, if they came from one."""

    rows: Rows
    table: Table | None

    def alignment(self) -> Alignment:
        """For checking another vector against these rows."""
        return Alignment.of("the data", self.rows.count, self.rows.index)


class Specification(Protocol):
    """A model before its fit. It holds no rows."""

    @property
    def text(self) -> str:
        """The formula, or one that describes the columns."""

    @property
    def right_side(self) -> str:
        """Of `text`, whose names may have a tilde too."""

    @property
    def response(self) -> str: ...

    @property
    def intercept(self) -> bool: ...

    @property
    def offsets(self) -> Sequence[str]: ...

    @property
    def absorbed(self) -> Sequence[str]:
        """The factors whose fixed effects are absorbed."""

    @property
    def input_names(self) -> Sequence[str]: ...

    @property
    def weighting(self) -> Weighting: ...

    @property
    def term_labels(self) -> Sequence[str]: ...

    def blueprint(self) -> Blueprint: ...

    def design(self) -> _core.Design: ...

    def keeping(self, terms: Sequence[int]) -> "Specification":
        """The model of these terms, which ascend. It has the same inputs, and so the same rows."""

    def coefficient_names(self, fit: _core.Fit) -> tuple[str, ...]: ...

    def new_data(self, fit: _core.Fit, new: Any, *, scored: bool = False, y: Any = None) -> Data:
        """The design's inputs from new data: its predictors, and if `scored` its response."""
