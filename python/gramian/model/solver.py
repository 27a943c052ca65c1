"""What ran."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gramian import _core


@dataclass(frozen=True)
class Solver:
    """How a fit was computed."""

    method: str
    """`"cholesky"` (float64 normal equations), `"precise"` (double-double ones) or `"qr"`."""

    isa: str
    """The kernel set: `"avx512"`, `"avx2"` or `"baseline"`."""

    threads: int
    """How many threads the rows were shared among. A small fit uses one."""

    estimated_error: float
    """For `"cholesky"`, a cautious estimate of the worst relative error; otherwise NaN."""

    _fit: _core.Fit = field(repr=False, compare=False)

    @staticmethod
    def of(fit: _core.Fit) -> "Solver":
        report = fit.solver()
        return Solver(report.method, report.isa, report.threads, report.estimated_error, fit)

    @cached_property
    def condition(self) -> float:
        """The 2-norm condition number of the kept predictors, centred and scaled to one length.

        Units do not affect it. Without an intercept the columns are scaled but not centred.
        """
        factor = self._fit.correlation_factor()
        size = math.isqrt(len(factor))
        return float(np.linalg.cond(factor.reshape(size, size))) if size else 1.0
