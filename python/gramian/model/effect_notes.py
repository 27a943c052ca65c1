"""What the user should know of a fit's fixed effects."""

from gramian import _core
from gramian.model.results import Results
from gramian.text import counted


def described_effects(fit: Results) -> str:
    """Each factor, with the number of its levels that have fitted rows."""
    levels = zip(fit.specification.absorbed, _core.effects_report(fit.core).levels, strict=True)
    return ", ".join(f"{label} ({count:,})" for label, count in levels)


def effect_notes(fit: Results) -> list[str]:
    notes = []
    if singletons := fit.core.rows().singletons:
        notes.append(
            f"Dropped {counted(singletons, 'singleton')}: a row that is alone in a level of the "
            "fixed effects says nothing of the coefficients."
        )
    if fit.robust and fit.specification.absorbed and fit.statistics.rank:
        notes.append("The F test is of the coefficients alone, and not of the fixed effects.")
    if _core.effects_report(fit.core).count_is_bound:
        notes.append(
            "The count of the fixed effects is an upper bound: three factors or more can be "
            "redundant in ways that their connected sets do not show."
        )
    return notes + disconnections(fit)


def disconnections(fit: Results) -> list[str]:
    labels = fit.specification.absorbed
    return [
        f"The levels of {labels[0]} and {label} fall into {count:,} sets that no row connects, and "
        "their effects compare only within a set."
        for label, count in zip(labels, _core.effects_report(fit.core).components, strict=True)
        if count > 1
    ]
