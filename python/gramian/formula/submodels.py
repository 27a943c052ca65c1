"""A formula with fewer terms."""

from collections.abc import Sequence
from dataclasses import replace

from gramian.formula.binding import coded_terms
from gramian.formula.expansion import with_margins
from gramian.formula.terms import ModelTerms


def keeping_terms(model: ModelTerms, kept: Sequence[int]) -> ModelTerms:
    """The terms are coded afresh. The other variables stay, as if removed with `-`."""
    indexes = {variable.label: index for index, variable in enumerate(model.variables)}
    members = [frozenset(indexes[p.variable.label] for p in model.terms[t].parts) for t in kept]
    terms = coded_terms(with_margins(members), model.variables, model.intercept)
    right = [term.label for term in terms] or ["1"] * model.intercept
    right = ["0"] * (not model.intercept) + right + [offset.label for offset in model.offsets]
    return replace(
        model,
        text=f"{model.response.label} ~ {' + '.join(right)}",
        predictors=tuple(model.variables[index] for index in sorted(set().union(*members))),
        terms=terms,
    )
