"""A fit without its rows, as plain data."""

from contextlib import suppress
from typing import NamedTuple

from gramian import _core
from gramian.arrays import Floats
from gramian.errors import NoRowsError, StaleDataError
from gramian.model.covariance import Robust
from gramian.model.fitted import Fitted
from gramian.model.residual_quantiles import residual_quartiles
from gramian.model.specification import Specification


class StoredFit(NamedTuple):
    specification: Specification
    core: dict[str, Floats]
    robust: tuple[dict[str, Floats], str] | None
    residual_quartiles: Floats | None

    @staticmethod
    def of(fit: Fitted) -> "StoredFit":
        quartiles = None
        with suppress(NoRowsError, StaleDataError):
            quartiles = residual_quartiles(fit)
        robust = (_core.state_of(fit.robust.core), fit.robust.description) if fit.robust else None
        return StoredFit(fit.specification, _core.state_of(fit.core), robust, quartiles)

    def restore(self) -> Fitted:
        core = _core.restore_fit(self.specification.design(), self.core)
        robust = None
        if self.robust is not None:
            robust = Robust.restored(_core.restore_covariance(core, self.robust[0]), self.robust[1])
        fit = Fitted(self.specification, core, None, 0, robust)
        fit.residual_quartiles = self.residual_quartiles
        return fit
