"""What ran."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gramian import _core
from gramian.model.results import Results


@dataclass(frozen=True)
class Solver:
    """What `Fit.solver` gives: how the fit was computed."""

    method: str
    """`"cholesky"` (float64 normal equations), `"precise"` (double-double ones) or `"qr"`."""

    isa: str
    """The kernel set: `"avx512"`, `"avx2"` or `"baseline"`."""

    threads: int
    """How many threads the rows were shared among. A small fit uses one."""

    estimated_error: float
    """For `"cholesky"`, a cautious estimate of the worst relative error; otherwise NaN."""

    _fit: Results = field(repr=False, compare=False)

    @staticmethod
    def _of(fit: Results) -> Solver:
        report = fit.core.solver()
        return Solver(report.method, report.isa, report.threads, report.estimated_error, fit)

    def __getstate__(self) -> dict[str, object]:
        """With the answers in place of the fit that gives them."""
        answers = {"iterations": self.iterations, "condition": self.condition}
        return vars(self) | answers | {"_fit": None}

    @cached_property
    def iterations(self) -> int:
        """The steps of conjugate gradients, which two or more absorbed factors take."""
        return _core.effects_report(self._fit.core).iterations

    @cached_property
    def condition(self) -> float:
        """The 2-norm condition number of the kept predictors, centred and scaled to one length.

        Units do not affect it. Without an intercept the columns are scaled but not centred.
        """
        factor = self._fit.correlation_factor()
        return float(np.linalg.cond(factor)) if factor.size else 1.0
