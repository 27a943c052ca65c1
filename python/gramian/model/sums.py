"""Sums of products over a fit's rows. They are asked for first, so that one pass gives them all."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.table import Table
from gramian.data.values import AnyValues, PerBatch, Values
from gramian.formula.variables import FactorVariable
from gramian.model.inputs import Input, Role
from gramian.model.predictors import Predictor
from gramian.model.results import Results


class Product(NamedTuple):
    """As the core's. Its columns are the fit's inputs, and then those that `Sums` added."""

    numbers: tuple[int, ...] = ()
    factors: tuple[tuple[int, int], ...] = ()
    """The position of each, and its number of levels."""

    is_weighted: bool = False


class Sums:
    def __init__(self, fit: Results) -> None:
        self._fit = fit
        self._width = len(fit.frame.names)
        self._added: dict[Hashable, tuple[range, AnyValues]] = {}
        self._sums: dict[Product, Floats | None] = {}
        self.only_values: dict[int, tuple[float, ...]] = {}
        """For each column that `read` looked into, its values if it has at most two."""

    def columns(self, key: Hashable, values: AnyValues, count: int = 1) -> range:
        """Where some further values lie. Those of one `key` are added once."""
        if key not in self._added:
            self._added[key] = range(self._width, self._width + count), values
            self._width += count
        return self._added[key][0]

    def factor(self, predictor: Predictor) -> tuple[int, int]:
        factor, position = predictor.factor, predictor.position
        assert factor is not None
        if position is None:
            reader = PerBatch(factor.columns, partial(fitted_codes, factor))
            position = self.columns(predictor, reader)[0]
        return position, len(factor.levels)

    def ask(self, product: Product) -> Product:
        """The fit's summary may have the answer already."""
        if product not in self._sums:
            known = _core.summed_already(self._fit.core, product)
            self._sums[product] = known if known.size else None
        return product

    def knows(self, product: Product) -> bool:
        return self._sums[product] is not None

    def __getitem__(self, product: Product) -> Floats:
        """With an axis for each factor."""
        sums = self._sums[product]
        assert sums is not None
        return sums.reshape([levels for _, levels in product.factors], order="F")

    def read(self, ranged: Sequence[int] = ()) -> None:
        """Reads the rows, if anything is still unknown."""
        wanted = [product for product, sums in self._sums.items() if sums is None]
        if not (wanted or ranged):
            return
        rows = self._fit.frame.rows
        added = [Input([""], Role.SCREEN, rows.bound(values)) for _, values in self._added.values()]
        frame = self._fit.frame.with_inputs(*added)._replace(origins=())
        parts = rows.in_parts(frame.to_read(), partial(_summed, self._fit, wanted, ranged))
        for place, product in enumerate(wanted):
            self._sums[product] = np.sum([sums[place] for sums, _ in parts], axis=0)
        for place, position in enumerate(ranged):
            found = [ranges[place] for _, ranges in parts]
            ends = {end for *own, _ in found for end in own if not np.isnan(end)}
            has_more = len(ends) > 2 or any(between for *_, between in found)
            self.only_values[position] = () if has_more else tuple(sorted(ends))


def fitted_codes(factor: FactorVariable, table: Table) -> Values:
    """A row that the fit left out may have any other level, which counts as missing."""
    return _core.Columns.from_array(factor.codes_or_missing(table))


def _summed(
    fit: Results, products: list[Product], ranged: Sequence[int], source: _core._Source, rows: int
) -> tuple[list[Floats], list[tuple[float, float, bool]]]:
    return _core.sum_products(fit.core, products, ranged, fit.threads, source)
