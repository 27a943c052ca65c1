"""A summary that knows its factors' levels by name, so that any two of one model merge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gramian import _core
from gramian.arrays import Floats
from gramian.errors import DataError
from gramian.formula.variables import FactorVariable
from gramian.model.blueprint import Blueprint
from gramian.model.formula_specification import FormulaSpecification

Levels = Mapping[int, tuple[str, ...]]
"""For each input that is a factor, the level that each code stands for."""


@dataclass(frozen=True)
class Reduction:
    blueprint: Blueprint
    levels: Levels
    summary: _core.Summary

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.blueprint, self.levels, _core.state_of(self.summary))

    @property
    def has_rows(self) -> bool:
        rows = self.summary.rows()
        return rows.read > rows.incomplete + rows.zero_weight

    def merged(self, later: "Reduction") -> "Reduction":
        if (self.blueprint, self.levels) == (later.blueprint, later.levels):
            return Reduction(self.blueprint, self.levels, self.summary.merged_with(later.summary))
        levels = {
            input: tuple(dict.fromkeys(self.levels.get(input, ()) + later.levels.get(input, ())))
            for input in self.levels.keys() | later.levels.keys()
        }
        # Where no row was used, a blank column may have been taken for the wrong kind.
        model = (self if self.has_rows else later).blueprint
        factors = [(input, max(len(levels[input]), 1), keep) for input, _, keep in model.factors]
        blueprint = model._replace(factors=factors)
        first, second = (
            part.summary
            if (part.blueprint, part.levels) == (blueprint, levels)
            else part.under(blueprint, levels)
            for part in (self, later)
        )
        return Reduction(blueprint, levels, first.merged_with(second))

    def under(self, blueprint: Blueprint, levels: Levels) -> _core.Summary:
        """The summary with the codes of these levels."""
        names = blueprint.input_names
        if self.has_rows:
            own, other = ({factor[0] for factor in b.factors} for b in (self.blueprint, blueprint))
            for input in own ^ other:
                raise DataError(f"{names[input]} is a factor in some batches, and not in others.")
        codes: list[list[int]] = [[] for _ in names]
        for input, old in self.levels.items():
            places = {level: code for code, level in enumerate(levels.get(input, ()))}
            codes[input] = [places.get(level, -1) for level in old]
        return self.summary.restated(blueprint.design(), codes)


def levels_of(specification: FormulaSpecification) -> Levels:
    return {
        specification.input_names.index(label): variable.levels
        for label, variable in specification.variables.items()
        if isinstance(variable, FactorVariable)
    }


def _restored(blueprint: Blueprint, levels: Levels, state: dict[str, Floats]) -> Reduction:
    return Reduction(blueprint, levels, _core.restore_summary(blueprint.design(), state))
