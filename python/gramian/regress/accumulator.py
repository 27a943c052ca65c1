"""A fit of batches that the caller feeds."""

from dataclasses import replace
from typing import Any, Self

from gramian.data.sources.source import Header
from gramian.data.table import require_table
from gramian.errors import DataError
from gramian.fit import Fit
from gramian.formula.binding import columns_read_by
from gramian.model.extras import Extras
from gramian.model.first_reading import Plan, SourceSummary
from gramian.model.frames import hinting
from gramian.model.options import MethodName, MissingName, Options
from gramian.model.source_frames import frame_without_rows, weighting_by_name
from gramian.regress.fitting import fit_of


class Accumulator:
    """A fit of batches that you feed it, in memory that depends on the model and not on the rows.

    It keeps no rows, and can be pickled, so shards can be reduced apart and merged. A call that
    raises leaves it as it was. It is for one thread at a time.

    Args:
        formula: As for `lm`, with one response and no fixed effects. A term that learns from all
            the rows, such as `scale(x)`, is refused. The first batch's columns say what `.` stands
            for.
        weights: The name of a column of precision weights.
        freq_weights: The name of a column that says how many times each row was observed.
        missing: `"drop"` or `"raise"`, as for `lm`.
        method: The solver, as for `lm`.
        threads: The number of threads, as for `lm`.
    """

    def __init__(
        self,
        formula: str,
        *,
        weights: str | None = None,
        freq_weights: str | None = None,
        missing: MissingName = "drop",
        method: MethodName = "auto",
        threads: int | None = None,
    ) -> None:
        extras, options = Extras(weights, freq_weights), Options.of(method, missing, threads)
        weighting = weighting_by_name(formula, extras, can_read_again=False)
        self._plan = Plan(formula, Header(()), weighting, options)
        self._summary: SourceSummary | None = None

    @property
    def rows(self) -> int:
        """The number of rows that it has been given, incomplete ones included."""
        return self._summary.record.rows if self._summary else 0

    def update(self, batch: Any) -> Self:
        """Add a batch of rows.

        Args:
            batch: A table in memory. An error numbers its rows on from those that came before.

        Returns:
            This accumulator.
        """
        table = require_table(batch, "batch")
        header = Header(table.names, tuple(table.stored_index))
        plan = self._plan if self._summary else replace(self._plan, header=header)
        with hinting(plan.formula, plan.header.names):
            return self._add(plan, plan.summarize(table, self.rows))

    def merge(self, other: Accumulator) -> Self:
        """Add the rows of another accumulator.

        Args:
            other: One with the same formula and weights. It is left as it is.

        Returns:
            This accumulator.
        """
        if not isinstance(other, Accumulator):
            raise TypeError(f"Only an Accumulator can be merged, not {type(other).__name__}.")
        own, theirs = self._plan, other._plan
        if (own.formula, own.weighting) != (theirs.formula, theirs.weighting):
            raise ValueError("Only accumulators of the same formula and weights can be merged.")
        if other._summary is None:
            return self
        if self._summary is None:
            return self._add(replace(own, header=theirs.header), other._summary)
        read = [plan.columns for plan in (own, theirs)]
        has_dot = columns_read_by(own.formula, ()) != columns_read_by(own.formula, own.header.names)
        if read[0] != read[1] and (has_dot or set(read[0]) != set(read[1])):
            raise DataError(
                f"The formula reads the columns {read[0]} in one accumulator, and {read[1]} in the "
                "other. Name the predictors, in place of '.'."
            )
        return self._add(own, other._summary)

    def fit(self) -> Fit:
        """Fit the rows so far. More can be added afterwards.

        Returns:
            A `Fit` that has no rows, with classical standard errors.
        """
        if self._summary is None:
            raise DataError("There are no rows to fit: call update() first.")
        reason = "an Accumulator keeps none"
        return fit_of(frame_without_rows(self._plan, self._summary, reason), self._plan.options)

    def __repr__(self) -> str:
        return f"<gramian.Accumulator: {self._plan.formula}; {self.rows:,} rows>"

    def _add(self, plan: Plan, summary: SourceSummary) -> Self:
        self._plan, self._summary = (
            plan,
            self._summary.merged(summary) if self._summary else summary,
        )
        return self
