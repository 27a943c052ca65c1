"""All that is known of one fit. The public classes and functions are views of this."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from gramian import _core
from gramian.data.series import series_maker
from gramian.formula.frame import Floats
from gramian.model.options import Options
from gramian.model.specification import Data, Specification

if TYPE_CHECKING:
    import pandas as pd


class Fitted:
    def __init__(
        self, specification: Specification, core: _core.Fit, data: Data, threads: int
    ) -> None:
        self.specification = specification
        self.core = core
        self.data = data
        self.threads = threads
        self.names = specification.coefficient_names(core)
        self.statistics = core.statistics()
        self._row_statistics: dict[str, Floats] = {}

    @staticmethod
    def of(specification: Specification, data: Data, options: Options) -> "Fitted":
        core = data.rows.run(lambda source: _core.fit(source, specification.design(), *options))
        return Fitted(specification, core, data, options.threads)

    def row_statistic(self, name: "_core._RowStatistic") -> Floats:
        """Computed once, and read-only since it is shared."""
        if name not in self._row_statistics:
            values = _core.row_statistic(self.core, self.data.rows.source, name, self.threads)
            values.flags.writeable = False
            self._row_statistics[name] = values
        return self._row_statistics[name]

    def index(self) -> "pd.Index[Any]":
        # A view, so that renaming one result's index leaves the others alone.
        return _index_of(self.names).view()

    def series(self, values: Floats) -> "pd.Series[float]":
        return series_maker()(values, self.index())

    def square(self, values: Floats) -> "pd.DataFrame":
        import pandas as pd

        matrix = values.reshape(len(self.names), len(self.names))
        return pd.DataFrame(matrix, index=self.index(), columns=self.index(), copy=False)


# Building an index of strings takes as long as a small fit.
@lru_cache(16)
def _index_of(names: tuple[str, ...]) -> "pd.Index[Any]":
    import pandas as pd

    return pd.Index(names)
