"""The fit that a report or a plot is about."""

from gramian.model.fitted import Fitted
from gramian.model.linear_model import LinearModel


def fitted_of(fit: object, caller: str) -> Fitted:
    if not isinstance(fit, LinearModel):
        raise TypeError(f"{caller} takes a fit from gm.lm or gm.lm_fit, not {type(fit).__name__}.")
    return fit._fitted


def covariance_description(fit: Fitted) -> str:
    """What follows "Standard errors are"."""
    return fit.robust.description if fit.robust else "classical"


def covariance_kind(fit: Fitted) -> str:
    """In a word: classical, HC0 to HC3, clustered or Newey-West."""
    return fit.robust.kind if fit.robust else "classical"
