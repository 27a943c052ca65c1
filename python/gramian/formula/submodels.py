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
    has_constant = model.intercept or bool(model.effects)
    terms = coded_terms(with_margins(members), model.variables, has_constant)
    right = [term.label for term in terms] or ["1"] * has_constant
    right = ["0"] * (not has_constant) + right + [offset.label for offset in model.offsets]
    effects = " | " + " + ".join([f.label for f in model.effects]) if model.effects else ""
    return replace(
        model,
        text=f"{model.response.label} ~ {' + '.join(right)}{effects}",
        predictors=tuple(model.variables[index] for index in sorted(set().union(*members))),
        terms=terms,
    )
