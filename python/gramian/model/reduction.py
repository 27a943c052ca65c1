"""A summary that knows its factors' levels by name, so that any two of one model merge."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from gramian import _core
from gramian.arrays import Floats
from gramian.errors import DataError
from gramian.formula.variables import FactorVariable
from gramian.model.formula_specification import FormulaSpecification
from gramian.model.frame import ModelFrame

type Levels = Mapping[int, tuple[str, ...]]
"""By the position of each factor, the level that each code stands for."""


@dataclass(frozen=True)
class _Part:
    frame: ModelFrame
    levels: Levels
    summary: _core.Summary

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.frame, self.levels, _core.state_of(self.summary))

    @property
    def has_rows(self) -> bool:
        rows = self.summary.rows()
        return rows.read > rows.incomplete + rows.zero_weight

    def is_under(self, frame: ModelFrame, levels: Levels) -> bool:
        own = self.frame
        return own.inputs == frame.inputs and own.terms == frame.terms and self.levels == levels

    def under(self, frame: ModelFrame, levels: Levels) -> _core.Summary:
        """The summary with the codes of these levels."""
        if self.is_under(frame, levels):
            return self.summary
        names = frame.names
        for position in self.frame.factors.keys() ^ frame.factors.keys() if self.has_rows else ():
            raise DataError(f"{names[position]} is a factor in some batches, and not in others.")
        codes: list[list[int]] = [[] for _ in names]
        for position, old in self.levels.items():
            places = {level: code for code, level in enumerate(levels.get(position, ()))}
            codes[position] = [places.get(level, -1) for level in old]
        return self.summary.restated(frame.design(), codes)


@dataclass(frozen=True)
class Reduction:
    """Summaries whose levels differ stay apart for as long as that takes less memory.

    So a column of IDs passes the limit on levels before their square has been allocated.
    """

    levels: Levels
    parts: tuple[_Part, ...]

    @staticmethod
    def of(frame: ModelFrame, summary: _core.Summary) -> Reduction:
        assert isinstance(frame.specification, FormulaSpecification)
        levels = levels_of(frame.specification)
        return Reduction(levels, (_Part(ModelFrame.of(frame.specification), levels, summary),))

    def merged(self, later: Reduction) -> Reduction:
        (own, *others), theirs = self.parts, later.parts[0]
        if not (others or later.parts[1:]) and own.is_under(theirs.frame, theirs.levels):
            total = own.summary.merged_with(theirs.summary)
            return Reduction(self.levels, (_Part(own.frame, own.levels, total),))
        levels = {
            position: tuple(
                dict.fromkeys(self.levels.get(position, ()) + later.levels.get(position, ()))
            )
            for position in self.levels.keys() | later.levels.keys()
        }
        both = Reduction(levels, self.parts + later.parts)
        # Where no row was used, a blank column may have been taken for the wrong kind.
        model = next((part for part in both.parts if part.has_rows), both.parts[-1]).frame

        def size(own: Levels) -> int:
            return (len(model.inputs) + sum(map(len, own.values()))) ** 2

        is_allowed = max(map(len, levels.values()), default=0) <= _core.max_term_columns
        if is_allowed and sum(size(part.levels) for part in both.parts) < size(levels):
            return both
        frame = model.with_levels({at: max(len(levels[at]), 1) for at in model.factors})
        return Reduction(levels, (_Part(frame, levels, both.under(frame, levels)),))

    def under(self, frame: ModelFrame, levels: Levels) -> _core.Summary:
        """The summary of all the rows, with the codes of these levels."""
        return reduce(_core.Summary.merged_with, (part.under(frame, levels) for part in self.parts))


def levels_of(specification: FormulaSpecification) -> Levels:
    return {
        specification.positions[label][0]: variable.levels
        for label, variable in specification.variables.items()
        if isinstance(variable, FactorVariable)
    }


def _restored(frame: ModelFrame, levels: Levels, state: dict[str, Floats]) -> _Part:
    return _Part(frame, levels, _core.restore_summary(frame.design(), state))
