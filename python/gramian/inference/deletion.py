"""What leaving out each row would do. Under `freq_weights`, that is one copy of the row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arguments import as_real
from gramian.arrays import Floats
from gramian.inference.columns import kept_columns
from gramian.inference.observations import Observations
from gramian.model.distributions import t_critical, two_sided_t
from gramian.model.fitted import Fitted
from gramian.model.linear_model import LinearModel
from gramian.model.subject import with_leverage

if TYPE_CHECKING:
    import pandas as pd

_MEASURES: list["_core._Influence"] = [
    "leverage",
    "std_resid",
    "student_resid",
    "cooks_d",
    "dffits",
    "covratio",
]


def influence(fit: LinearModel) -> "pd.DataFrame":
    """How much each row bears on the fit, as R measures it.

    Returns:
        A row for each input row, under the input's index: `leverage`, `std_resid`, `student_resid`,
        `cooks_d`, `dffits` and `covratio`. A row that was left out is NaN. So is all but `leverage`
        where that is 1, and after a perfect fit.
    """
    import pandas as pd

    fitted = with_leverage(fit, "gm.influence")
    values = deletion_measures(fitted, _MEASURES)
    return pd.DataFrame(values.T, fitted.data.rows.labels(), _MEASURES, copy=False)


def dfbetas(fit: LinearModel) -> "pd.DataFrame":
    """How much of each coefficient, in standard errors, is due to each row.

    Returns:
        A row for each input row, under the input's index, and a column for each coefficient that is
        not aliased.
    """
    import pandas as pd

    fitted = with_leverage(fit, "gm.dfbetas")
    values = _core.dfbetas(fitted.core, fitted.data.rows.source, fitted.threads)
    if fitted.statistics.perfect_fit:
        values[:] = np.nan
    names = fitted.index()[kept_columns(fitted.core)]
    return pd.DataFrame(values.T, fitted.data.rows.labels(), names, copy=False)


def outliers(fit: LinearModel, alpha: float = 0.05) -> "pd.DataFrame":
    """The rows whose studentized residual is significant, after Bonferroni's adjustment.

    Args:
        fit: From `lm` or `lm_fit`, with its rows.
        alpha: The largest adjusted p-value to report. 1 ranks every row.

    Returns:
        The columns `student_resid`, `p_value` and `bonferroni_p`, under the input's index. The most
        extreme row comes first, and there may be none.
    """
    import pandas as pd

    fitted = with_leverage(fit, "gm.outliers")
    if not 0 < as_real(alpha) <= 1:
        raise ValueError(f"alpha must be above 0 and at most 1, such as 0.05, not {alpha!r}.")
    observations = Observations(fitted)
    studentized = deletion_measures(fitted, ["student_resid"])[0][observations.used]
    search = OutlierSearch(observations, studentized)
    rows = search.beyond(alpha)
    p_values, adjusted = search.p_values(studentized[rows])
    columns = {"student_resid": studentized[rows], "p_value": p_values, "bonferroni_p": adjusted}
    return pd.DataFrame(columns, index=observations.index()[rows])


def deletion_measures(fit: Fitted, names: Sequence["_core._Influence"]) -> Floats:
    """A row of results for each name, from one pass."""
    values = _core.influence(fit.core, fit.data.rows.source, names, fit.threads)
    if fit.statistics.perfect_fit:
        # They would be ratios of rounding errors.
        values[[name not in ("leverage", "sigma") for name in names]] = np.nan
    return values


class OutlierSearch:
    """A t test of each observation that has a studentized residual."""

    def __init__(self, observations: Observations, studentized: Floats) -> None:
        self.sizes = np.abs(studentized)
        self._df = observations.fit.statistics.residual_df - 1
        # A row of leverage 1 cannot have been repeated.
        self._tests = observations.n - int(np.isnan(studentized).sum())

    def beyond(self, alpha: float) -> NDArray[np.intp]:
        """The significant rows among those used, the most extreme first."""
        # A t probability for each row would take longer than the fit. This bound is a little low.
        level = 1 - max(1.01 * alpha / max(self._tests, 1), 1e-12)
        bound = t_critical(level, self._df) if alpha < 1 and level > 0 else 0
        rows = np.flatnonzero(self.sizes >= bound)
        rows = rows[self.p_values(self.sizes[rows])[1] <= alpha]
        return rows[np.argsort(-self.sizes[rows], kind="stable")]

    def p_values(self, studentized: Floats) -> tuple[Floats, Floats]:
        """As they are, and adjusted for the number of tests."""
        p_values = two_sided_t(studentized, self._df)
        return p_values, np.minimum(p_values * self._tests, 1)
