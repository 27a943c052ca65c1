"""One predictor as a plot sees it: where each fitted row lies along it, and how to set it."""

import math
from functools import cached_property, partial

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.values import PerBatch
from gramian.errors import DataError
from gramian.formula import expressions as ex
from gramian.formula.variables import NumericVariable
from gramian.inference.observations import Observations
from gramian.model.array_specification import ArraySpecification
from gramian.model.formula_specification import reader_of
from gramian.model.inputs import numeric_part
from gramian.model.predictors import Predictor, Predictors
from gramian.model.related import solve_terms
from gramian.model.sums import fitted_codes
from gramian.questions.settings import Setting, at_levels, at_numbers, with_codes
from gramian.ranks import Ranked

# A curve starts from this many even steps, and as many quantiles.
_STEPS = 64

# A number that has more values than this is shown, as `by`, at some quantiles.
_MOST_VALUES = 5
_QUANTILES = (0.1, 0.5, 0.9)


def number_behind(predictor: Predictor) -> ex.Column | None:
    """The column that is its axis, if it has one. A step such as `cut(x, 3)` lies along `x`."""
    factor = predictor.factor
    if factor is None:
        return predictor.column
    column, *others = ex.leaves_of(factor.expression).values()
    is_step = isinstance(factor.expression, ex.Cut) or factor.logical
    return column if is_step and not others and column.kind not in ("factor", "logical") else None


class PredictorRows:
    """A point along it is a number, or the place of a level among those that were fitted."""

    def __init__(
        self,
        predictors: Predictors,
        name: str,
        observations: Observations,
        *,
        steps_as_levels: bool = False,
    ) -> None:
        self.predictor = predictor = predictors.find(name)
        self.name = name
        self.column = column = (
            None if steps_as_levels and predictor.factor else number_behind(predictor)
        )
        """The numbers that it runs along, or None if it runs along its levels."""
        self._predictors, self._counts = predictors, observations.counts
        self.values = self._read()[observations.used]
        """NaN for a row that has none, as x may in `ifelse(is.na(x), 0, x)`."""
        if column is None:
            assert predictor.factor is not None
            places = np.full(len(predictor.factor.levels) + 1, np.nan)
            places[predictor.codes] = np.arange(len(predictor.codes))
            self.values = places[np.fmax(self.values, -1).astype(np.intp)]
        else:
            self.values[np.isinf(self.values)] = np.nan

    @cached_property
    def distinct(self) -> Floats:
        if self.column is None:
            return np.arange(len(self.predictor.codes), dtype=np.float64)
        # Sorting is several times as quick as np.unique's hash table when most values differ.
        ranked = np.sort(self.values[~np.isnan(self.values)])
        return ranked[np.diff(ranked, prepend=-np.inf) > 0]

    @property
    def is_few(self) -> bool:
        """Whether each of its values can have a curve."""
        return self.column is None or len(self.distinct) <= _MOST_VALUES

    def typical(self) -> Floats:
        """The points that have a curve, when it is `by`."""
        if self.is_few:
            return self.distinct
        known, ends = ~np.isnan(self.values), self.distinct[[0, -1]]
        ranked = Ranked(self.values[known], None if self._counts is None else self._counts[known])
        points = ranked.at(np.round(np.multiply(_QUANTILES, ranked.total - 1)))
        if points[0] == points[-1]:
            # Nearly all of the rows share one value.
            points = np.append(points, ends)
        # To a legend's reader, more than three digits of their spread are noise.
        decimals = 2 - math.floor(math.log10(np.ptp(points)))
        return np.unique(points.round(decimals).clip(*ends))

    def nodes(self) -> Floats:
        """The points that a curve along it starts from."""
        distinct = self.distinct
        if self.column is None or len(distinct) <= 2:
            return distinct
        low, high = distinct[0], distinct[-1]
        # A term such as I(x == 0) acts at one point, which no search would find.
        literals = [value for value in self._literals() if low <= value <= high]
        own = distinct[:: max(len(distinct) // _STEPS, 1)]
        return np.unique(np.concatenate([np.linspace(low, high, _STEPS + 1), own, literals]))

    def at(self, points: Floats) -> Setting:
        predictor, column = self.predictor, self.column
        if column is None:
            return at_levels(predictor, np.take(predictor.codes, points.astype(np.intp)))
        setting = at_numbers(Predictor(self.name, column), points)
        if (factor := predictor.factor) is None:
            return setting
        if (of_levels := with_codes(predictor, column, setting)) is None:
            raise DataError(f"{factor.label} has a level that was not fitted.")
        return of_levels

    def _literals(self) -> list[float]:
        variables = (p.variable for term in self._predictors.terms_and_offsets for p in term)
        nodes = ex.nodes_of(*(v.expression for v in variables if self.name in v.columns))
        listed = (e.values for e in nodes if isinstance(e, ex.AmongNumbers))
        return [e.value for e in nodes if isinstance(e, ex.Constant)] + list(sum(listed, ()))

    def _read(self) -> Floats:
        """A new array, with a number or a level's code for each input row."""
        fit, predictor = self._predictors.fit, self.predictor
        rows = fit.frame.rows
        if isinstance(fit.specification, ArraySpecification):
            # A matrix is one input, from which only the core can pick a column.
            assert predictor.position is not None
            alone = solve_terms(fit, [[numeric_part(predictor.position)]])
            return np.array(_core.model_matrix(alone, fit.frame.source(), fit.threads)[-1])
        if self.column:
            reader = reader_of(NumericVariable(self.name, self.column))
        else:
            assert predictor.factor is not None
            reader = PerBatch(predictor.factor.columns, partial(fitted_codes, predictor.factor))
        return np.array(rows.numbers(rows.bound(reader)))
