"""Whether the errors' variance depends on the predictors."""

import numpy as np

from gramian import _core
from gramian.arguments import flag
from gramian.arrays import Floats
from gramian.inference.auxiliary import Auxiliary
from gramian.inference.columns import explained_from, terms_of_effects
from gramian.inference.observations import LEAST_VARIANCE, Observations, why_untestable
from gramian.inference.quadratic_terms import quadratic_regression
from gramian.inference.results import HypothesisTest
from gramian.model.linear_model import LinearModel
from gramian.model.subject import without_effects

_NULL = "the errors have a constant variance"
_SAME_SIZE = "The residuals all have the same size."


class SquaredResiduals:
    """About their mean: the response of these tests' auxiliary regressions."""

    def __init__(self, observations: Observations) -> None:
        self._observations = observations
        squares = np.square(observations.residuals)
        self.values: Floats = np.subtract(squares, observations.mean(squares), out=squares)
        self.variance = observations.mean(np.square(self.values))

    def explained_by_design(self, core: _core.Fit) -> float:
        """From a regression of `values` whose first terms are the fit's."""
        own = terms_of_effects(core) < len(self._observations.blueprint.terms)
        return float(np.square(core.effects()[own]).sum())

    def breusch_pagan(self, core: _core.Fit) -> HypothesisTest:
        fit = self._observations.fit
        test = HypothesisTest("Studentized Breusch-Pagan test", _NULL, "BP")
        if why := why_untestable(fit):
            return test._noting(why)
        if fit.statistics.rank < 2:
            return test._noting("It needs a design of at least two columns.")
        if self.variance < LEAST_VARIANCE:
            return test._noting(_SAME_SIZE)
        statistic = self.explained_by_design(core) / self.variance
        return test._chi_squared(statistic, fit.statistics.rank - 1)


def breusch_pagan(fit: LinearModel) -> HypothesisTest:
    """Breusch and Pagan's test of whether the errors' variance depends on the predictors.

    Returns:
        A chi-squared test. Its statistic is Koenker's studentized one: n R² of the squared
        residuals on the design.
    """
    fitted = without_effects(fit, "gm.breusch_pagan")
    observations = Observations(fitted)
    squares, auxiliary = SquaredResiduals(observations), Auxiliary(observations)
    return squares.breusch_pagan(*auxiliary.fit(auxiliary.unscaled(squares.values)))


def white(fit: LinearModel, *, cross_products: bool = True) -> HypothesisTest:
    """White's test of whether the errors' variance is a quadratic function of the predictors.

    The statistic is n R² of the squared residuals on a constant, the columns, their squares and
    their products. The work grows as the fourth power of the predictors.

    Args:
        fit: From `lm` or `lm_fit`, with its rows and without fixed effects.
        cross_products: If false, the products of different columns are left out.

    Returns:
        A chi-squared test, whose `df` counts those columns that are not aliased, but for the
        constant.
    """
    fitted = without_effects(fit, "gm.white")
    cross_products = flag("cross_products", cross_products)
    test = HypothesisTest("White test", _NULL, "LM")
    observations = Observations(fitted)
    if why := why_untestable(fitted):
        return test._noting(why)
    squares = SquaredResiduals(observations)
    if squares.variance < LEAST_VARIANCE:
        return test._noting(_SAME_SIZE)
    (core,) = quadratic_regression(observations, cross_products).fit(squares.values)
    df, explained = explained_from(core, 0)
    if df == 0:
        return test._noting("It needs a predictor that varies.")
    if core.statistics().residual_df == 0:
        return test._noting("There are too few observations for the squares and products.")
    return test._chi_squared(explained / squares.variance, df)
