"""What `Fits` shows, however the fits were made."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from numpy.typing import NDArray

from gramian.arrays import Floats
from gramian.model.prediction import New

if TYPE_CHECKING:
    import pandas as pd

_CORE_NAMES = {
    "adj_r2": "adjusted_r2",
    "f_statistic": "f",
    "df_model": "model_df",
    "loglik": "log_likelihood",
    "df_resid": "residual_df",
    "nobs": "observations",
}


class StatisticColumns(NamedTuple):
    """The members of a `Fit` that `glance` shows, with a value for each fit."""

    r2: Floats
    adj_r2: Floats
    sigma: Floats
    f_statistic: Floats
    df_model: NDArray[Any]
    loglik: Floats
    aic: Floats
    bic: Floats
    rss: Floats
    df_resid: NDArray[Any]
    nobs: NDArray[Any]

    @staticmethod
    def of(column: Callable[[str], NDArray[Any]]) -> StatisticColumns:
        """`column` takes the core's name for a statistic."""
        return StatisticColumns._make(
            column(_CORE_NAMES.get(name, name)) for name in StatisticColumns._fields
        )


class FitColumns(Protocol):
    """Every array has a row for each fit."""

    noun: str
    """What one fit is of."""

    model: str
    """What follows their count in a description."""

    names: Sequence[str]
    coef: Floats
    se: Floats
    notes: list[str]
    warnings: list[str]

    @property
    def index(self) -> pd.Index[Any]: ...

    @property
    def test_df(self) -> NDArray[Any]: ...

    def statistics(self) -> StatisticColumns: ...

    def row_values(self, *, residuals: bool) -> Floats: ...

    def predict(self, new: New) -> Floats: ...
