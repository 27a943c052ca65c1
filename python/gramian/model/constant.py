"""A matrix's own constant column, which stands in for the intercept."""

from gramian.model.array_specification import ArraySpecification
from gramian.model.fitted import Fitted
from gramian.model.fitting import solve_terms


def with_true_intercept(fit: Fitted) -> Fitted:
    """The same model with an intercept in the constant column's place, if it has one."""
    constant = fit.core.constant()
    if constant is None:
        return fit
    others = fit.specification.keeping([term for term in range(len(fit.names)) if term != constant])
    assert isinstance(others, ArraySpecification)
    core = solve_terms(fit, others.blueprint().terms, intercept=True)
    return fit.with_model(others._replace(intercept=True), core)
