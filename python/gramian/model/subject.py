"""The fit that a public function is given. `caller` is that function's name."""

from gramian.model.fitted import Fitted
from gramian.model.linear_model import LinearModel


def fitted_of(fit: object, caller: str) -> Fitted:
    if not isinstance(fit, LinearModel):
        given = type(fit).__name__
        raise TypeError(
            f"{caller} takes a fit from gm.lm or gm.lm_fit, one at a time, not {given}."
        )
    return fit._fitted


def without_effects(fit: object, caller: str) -> Fitted:
    fitted = fitted_of(fit, caller)
    fitted.refuse_effects(caller)
    return fitted


def with_leverage(fit: object, caller: str) -> Fitted:
    fitted = fitted_of(fit, caller)
    fitted.require_leverage(caller)
    return fitted
