"""The groups of fitted rows within which slopes are averaged."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Floats
from gramian.data.levels import recode
from gramian.errors import DataError
from gramian.model.predictors import Predictors
from gramian.model.sums import Product, Sums
from gramian.model.vcov.protocol import label_of
from gramian.questions.estimates import Keys
from gramian.questions.grid import Grid, key_column
from gramian.questions.settings import at_levels
from gramian.text import choices


def axis_of(position: int) -> Hashable:
    """What the codes of this column are called on a grid."""
    return "codes", position


class Groups:
    def __init__(self, predictors: Predictors, sums: Sums, by: Any) -> None:
        self._predictors, self._sums = predictors, sums
        self._keys: dict[int, tuple[str, Any]] = {}
        are_names = isinstance(by, list | tuple) and all(isinstance(each, str) for each in by)
        is_vector = are_names and len(by) == predictors.fit.core.rows().read
        given: Sequence[Any] = [] if by is None else by if are_names and not is_vector else [by]
        for each in given:
            self._add(each)
        self.factors = {position: len(keys) for position, (_, keys) in self._keys.items()}
        """The position of each one's codes, and its number of levels."""
        sizes = {axis_of(position): levels for position, levels in self.factors.items()}
        self.grid = Grid(sizes, len(predictors.fit.names))
        self._count = sums.ask(Product((), tuple(self.factors.items()))) if given else None

    def counts(self) -> Floats:
        """The observations of each group, once the sums have been read."""
        if self._count is None:
            return np.array([float(self._predictors.fit.statistics.observations)])
        return self._sums[self._count].ravel("F")

    def filled(self) -> NDArray[np.intp]:
        # Counts that come from the fit's summary are not exact.
        return np.flatnonzero(self.counts() > 0.5)

    def keys(self, groups: Any) -> Keys:
        return [
            (name, key_column(keys, self.grid.places(axis_of(position))[groups]))
            for position, (name, keys) in self._keys.items()
        ]

    def _add(self, given: Any) -> None:
        predictor = self._predictors.named(given) if isinstance(given, str) else None
        if predictor and predictor.factor:
            position, count = self._sums.factor(predictor)
            self._keys[position] = predictor.name, at_levels(predictor, range(count)).keys
            return
        rows = self._predictors.fit.frame.rows
        if isinstance(given, str) and rows.table and given not in rows.table:
            known = choices(given, rows.table.names, "columns")
            raise DataError(f"The data has no column {given!r} to group by.{known}")
        column = rows.column(given, "by")
        codes, levels, ordered = column.categories
        if not ordered:
            order = sorted(range(len(levels)), key=levels.__getitem__)
            codes, levels = recode(codes, np.argsort(order)), tuple(levels[at] for at in order)
        if not levels:
            raise DataError(f"by, {label_of(given, 'the vector')!r}, is missing in every row.")
        keys = np.array(levels, object if isinstance(levels[0], str) else None)
        position = self._sums.columns(("by", len(self._keys)), _core.Columns.from_array(codes))[0]
        name = label_of(given, "by")
        self._keys[position] = name, column.clock.as_pandas(levels) if column.clock else keys
