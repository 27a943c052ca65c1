"""A robust covariance that takes in the fixed effects, from the same model fitted on dummies."""

from typing import NamedTuple

from gramian import _core
from gramian.arrays import Floats
from gramian.errors import DataError
from gramian.model.frame import ModelFrame
from gramian.model.related import on_dummies, refit
from gramian.model.results import Results
from gramian.model.specification import NewRows

# Their fit takes the cube of this.
_MOST_DUMMIES = 5000


def lack_of_dummies(fit: Results) -> str | None:
    """What `OnDummies` takes that this fit, whose covariance is robust, does not have."""
    if not (fit.robust and fit.robust.vcov):
        return "the rows"
    levels = sum(_core.effects_report(fit.core).levels)
    return f"at most {_MOST_DUMMIES:,} levels, not {levels:,}" if levels > _MOST_DUMMIES else None


class OnDummies(NamedTuple):
    frame: ModelFrame
    core: _core.Fit
    covariance: _core.RobustCovariance

    @staticmethod
    def of(fit: Results) -> OnDummies:
        if lack := lack_of_dummies(fit):
            raise DataError(
                f"A robust interval needs a covariance of the fixed effects, which takes {lack}. "
                'Use with_vcov("classical").'
            )
        vcov = fit.robust and fit.robust.vcov
        assert vcov is not None
        core = refit(fit, frame := on_dummies(fit))
        source = frame.source(vcov.keys())
        covariance = _core.robust_covariance(core, source, vcov.arguments(), fit.threads)
        return OnDummies(frame, core, covariance)

    def errors(self, new: NewRows, threads: int) -> Floats:
        """Of the predictions of these rows."""
        source = self.frame.on_new(new).source()
        return _core.predict(self.core, source, new.rows.count, True, self.covariance, threads)[1]
