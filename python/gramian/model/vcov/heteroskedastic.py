"""Covariances for independent errors of any variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.model.vcov.protocol import Vcov

ESTIMATORS = {
    "HC0": _core.Estimator.hc0,
    "HC1": _core.Estimator.hc1,
    "HC2": _core.Estimator.hc2,
    "HC3": _core.Estimator.hc3,
}


@dataclass(frozen=True)
class Heteroskedastic(Vcov):
    name: str

    @property
    def kind(self) -> str:
        return self.name

    def arguments(self, vectors: Sequence[NDArray[Any]] | None = None) -> _core._RobustArguments:
        return ESTIMATORS[self.name], [], 0, np.empty(0), np.empty(0, np.int32)

    def describe(self, computed: _core.RobustCovariance | None = None) -> str:
        return f"heteroskedasticity-consistent ({self.name})"
