"""A matrix's own constant column, which stands in for the intercept."""

from gramian.model.array_specification import ArraySpecification
from gramian.model.related import with_model
from gramian.model.results import Results


def with_true_intercept(fit: Results) -> Results:
    """The same model with an intercept in the constant column's place, if it has one."""
    constant = fit.core.constant()
    if constant is None:
        return fit
    others = fit.specification.keeping([term for term in range(len(fit.names)) if term != constant])
    assert isinstance(others, ArraySpecification)
    return with_model(fit, others._replace(intercept=True))
