"""All that is known of one fit. The public classes and functions are views of this."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data import outputs
from gramian.errors import DataError, NoRowsError
from gramian.model.covariance import Robust
from gramian.model.specification import Data, Specification
from gramian.text import listing

if TYPE_CHECKING:
    import pandas as pd


def residual_scale(statistics: _core.Statistics) -> float:
    """The root of `rss / nobs`, which is finite even where `rss` is not."""
    if statistics.residual_df == 0:
        return 0.0
    return statistics.sigma * math.sqrt(statistics.residual_df / statistics.observations)


def triangular_factor(core: _core.Fit) -> Floats:
    """R of sqrt(W) X = Q R: a row for each kept column, and a column for every column."""
    return core.triangular_factor().reshape(core.statistics().rank, len(core.coefficients()))


class Fitted:
    def __init__(
        self,
        specification: Specification,
        core: _core.Fit,
        data: Data | NoRowsError | None,
        threads: int,
        robust: Robust | None = None,
    ) -> None:
        self.specification = specification
        self.core = core
        self.threads = threads
        self.robust = robust
        self.names = specification.coefficient_names(core)
        self.statistics = core.statistics()
        self.residual_quartiles: Floats | None = None
        """Kept once they are known, since a stored fit has no rows to find them from."""
        self._data = data
        self._row_statistics: dict[str, Floats] = {}

    @property
    def data(self) -> Data:
        if self._data is None:
            raise NoRowsError
        if isinstance(self._data, NoRowsError):
            raise NoRowsError(*self._data.args)
        return self._data

    @property
    def has_rows(self) -> bool:
        return isinstance(self._data, Data)

    def with_covariance(self, robust: Robust | None) -> "Fitted":
        other = Fitted(self.specification, self.core, self._data, self.threads, robust)
        other.residual_quartiles = self.residual_quartiles
        other._row_statistics = self._row_statistics
        return other

    def with_model(self, specification: Specification, core: _core.Fit) -> "Fitted":
        """Another fit of the same rows, under the classical covariance."""
        return Fitted(specification, core, self._data, self.threads)

    @property
    def covariance_kind(self) -> str:
        """In a word: classical, HC0 to HC3, clustered or Newey-West."""
        return self.robust.kind if self.robust else "classical"

    @property
    def covariance_description(self) -> str:
        """What follows "Standard errors are"."""
        return self.robust.description if self.robust else "classical"

    @property
    def dropped_rows(self) -> int:
        rows = self.core.rows()
        return rows.incomplete + rows.zero_weight + rows.singletons

    @property
    def test_df(self) -> int:
        """The degrees of freedom of t and F tests."""
        return self.robust.core.degrees_of_freedom if self.robust else self.statistics.residual_df

    @property
    def parameters(self) -> int:
        """The kept coefficients and the absorbed effects."""
        return self.statistics.rank + self.statistics.absorbed

    @property
    def f_df(self) -> int:
        """What the overall F tests. Absorbed effects have no robust covariance to be tested by."""
        if self.robust and self.statistics.absorbed:
            return self.statistics.rank
        return self.statistics.model_df

    @property
    def has_constant(self) -> bool:
        """Whether sums of squares are about the mean."""
        return self.constant is not None or bool(self.specification.absorbed)

    @property
    def constant(self) -> int | None:
        """The intercept's column, or a matrix's own that stands in for it."""
        return 0 if self.specification.intercept else self.core.constant()

    @property
    def has_leverage(self) -> bool:
        """That of one absorbed factor is known, and that of several is not."""
        return len(self.specification.absorbed) < 2

    def require_leverage(self, what: str) -> None:
        if not self.has_leverage:
            self.refuse_effects(f"{what} needs leverage, which for several factors")

    def refuse_effects(self, what: str) -> None:
        """For what would need to fit absorbed effects again, or their covariance."""
        if self.specification.absorbed:
            raise DataError(
                f"{what} cannot be computed with absorbed fixed effects. If their levels are few, "
                "fit them as ordinary factors, as in y ~ x + factor(firm)."
            )

    def named(self, columns: Iterable[int]) -> str:
        """These columns, for a message."""
        return listing(repr(self.names[column]) for column in columns)

    def standard_errors(self) -> Floats:
        return (self.robust.core if self.robust else self.core).standard_errors()

    def t_values(self) -> Floats:
        if self.robust is None:
            return self.core.t_values()
        with np.errstate(all="ignore"):
            return self.core.coefficients() / self.standard_errors()

    def covariance(self) -> Floats:
        flat = self.robust.core.matrix() if self.robust else self.core.covariance(self.threads)
        return flat.reshape(len(self.names), len(self.names))

    def triangular_factor(self) -> Floats:
        return triangular_factor(self.core)

    def inverse_factor(self) -> Floats:
        """The inverse of R's kept columns, with a row of zeros for each aliased one."""
        return self.core.inverse_factor().reshape(len(self.names), self.statistics.rank)

    def correlation_factor(self) -> Floats:
        """The triangle R for which R'R is the correlation matrix of the kept predictors.

        Without an intercept, it holds their cosines.
        """
        first = int(self.specification.intercept)
        factor = self.triangular_factor()
        if aliased := self.core.aliased():
            factor = np.delete(factor, aliased, axis=1)
        factor = factor[first:, first:]
        factor /= np.abs(factor).max(axis=0, initial=0)
        return np.asarray(factor / np.sqrt(np.square(factor).sum(axis=0)))

    def read_rows(self, names: Sequence["_core._RowStatistic"]) -> Floats:
        """A row of results for each name, from a new pass, which checks the data is unchanged."""
        return _core.row_statistics(self.core, self.data.rows.source, names, self.threads)

    def row_statistic(self, name: "_core._RowStatistic") -> Floats:
        """Computed once, and read-only since it is shared."""
        if name not in self._row_statistics:
            values = self.read_rows([name])
            values.flags.writeable = False
            self._row_statistics[name] = values[0]
        return self._row_statistics[name].view()

    def series(self, values: Floats) -> "pd.Series[float]":
        return outputs.series(values, self.names)

    def square(self, values: Floats) -> "pd.DataFrame":
        matrix = values.reshape(len(self.names), len(self.names))
        return outputs.matrix_frame(matrix, outputs.labels(self.names), self.names)
