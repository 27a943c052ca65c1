"""The functions that make a factor, order its levels or choose its contrasts."""

from dataclasses import replace

from gramian.formula import expressions as ex
from gramian.formula import syntax
from gramian.formula.functions.arguments import Arguments
from gramian.formula.intervals import Intervals, equal_breaks, interval_labels
from gramian.formula.labels import expression_label
from gramian.formula.levels import present_levels
from gramian.formula.scope import Factor, Function, Scope, Value
from gramian.formula.variables import Contrast
from gramian.text import did_you_mean, listing

# R's names, and then those that Python's formula libraries use.
_CONTRASTS: dict[str, Contrast] = {
    **dict.fromkeys(("treatment", "contr.treatment", "Treatment"), "treatment"),
    **dict.fromkeys(("sum", "contr.sum", "Sum"), "sum"),
}


def _as_factor(scope: Scope, call: syntax.Call) -> Value:
    return scope.factor(Arguments(scope, call, ["x"])["x"])


def _factor(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "levels", "labels"])
    node = arguments["x"]
    value = scope.single(node)
    expression = scope.categorical(node)
    if "levels" in arguments:
        levels = _given_labels(scope, arguments["levels"])
        if len(set(levels)) < len(levels):
            raise scope.error(arguments["levels"], "A level is listed twice.")
    else:
        levels = scope.factor(node).levels
        if isinstance(value, Factor) or ex.is_logical(value):
            # As in R, only the levels that occur. Those of a number all do.
            present = set(present_levels(scope.whole_table(call).factor(expression)))
            levels = tuple(level for level in levels if level in present)
    if "levels" not in arguments and "labels" not in arguments:
        return Factor(expression, levels)
    labels = _new_labels(scope, arguments, levels)
    relabelled = ex.Relabel(expression, levels, labels, drops_others="levels" in arguments)
    return Factor(relabelled, tuple(dict.fromkeys(labels)))


def _relevel(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["x", "ref"])
    node, reference = arguments["x"], arguments["ref"]
    value = scope.single(node)
    if not (isinstance(value, Factor) or ex.is_logical(value)):
        # Guessing would be risky: a number as ref is a position, and not a value.
        message = (
            f'relevel() needs a factor: relevel(factor({expression_label(node)}), ref = "...").'
        )
        raise scope.error(node, message)
    factor = scope.factor(node)
    if all(type(constant) is float for constant in scope.constants(reference)):
        position = arguments.number("ref")
        if not (position.is_integer() and 1 <= position <= len(factor.levels)):
            message = (
                f"A number as ref is a position, from 1 to {len(factor.levels)}. To name a level, "
                "put it in quotes."
            )
            raise scope.error(reference, message)
        return _with_first(factor, factor.levels[int(position) - 1])
    return _with_first(factor, _named_level(scope, factor, reference))


def _contrasts(scope: Scope, call: syntax.Call) -> Value:
    arguments = Arguments(scope, call, ["object", "contr"])
    factor = scope.factor(arguments["object"])
    if "contr" not in arguments:
        return factor
    match node := arguments["contr"]:
        case syntax.Call(function=syntax.Name(name="Treatment"), arguments=[_, *_]):
            reference = Arguments(scope, node, ["reference"])["reference"]
            factor = _with_first(factor, _named_level(scope, factor, reference))
            return replace(factor, contrast="treatment")
        case (
            syntax.Name(name=name)
            | syntax.String(value=name)
            | syntax.Call(function=syntax.Name(name=name), arguments=[])
        ) if name in _CONTRASTS:
            return replace(factor, contrast=_CONTRASTS[name])
    raise scope.error(node, "The contrasts are treatment and sum.")


def _cut(scope: Scope, call: syntax.Call) -> Value:
    parameters = ["x", "breaks", "labels", "include.lowest", "right", "dig.lab"]
    arguments = Arguments(scope, call, parameters)
    operand = scope.numeric(arguments["x"])
    breaks = tuple(sorted(scope.numbers(arguments["breaks"])))
    if len(breaks) == 1:
        breaks = equal_breaks(scope.sample(operand, call), arguments.count("breaks", least=2))
    if len(set(breaks)) < len(breaks):
        raise scope.data_error(arguments["breaks"], "The breaks are not all different.")
    intervals = Intervals(
        breaks,
        closed_right=arguments.flag("right", default=True),
        closed_ends=arguments.flag("include.lowest", default=False),
    )
    automatic = interval_labels(intervals, arguments.count("dig.lab", default=3))
    labels = _new_labels(scope, arguments, automatic)
    return Factor(ex.Cut(operand, intervals, labels), tuple(dict.fromkeys(labels)))


def _with_first(factor: Factor, first: str) -> Factor:
    others = (level for level in factor.levels if level != first)
    return replace(factor, levels=(first, *others))


def _named_level(scope: Scope, factor: Factor, node: syntax.Node) -> str:
    level, *others = _given_labels(scope, node)
    if others:
        raise scope.error(node, "There is only one reference level.")
    if level not in factor.levels:
        hint = did_you_mean(level, factor.levels, repr) or (
            f" Its levels are {listing(map(repr, factor.levels))}."
        )
        raise scope.data_error(node, f"The factor has no level {level!r}.{hint}")
    return level


def _given_labels(scope: Scope, node: syntax.Node) -> tuple[str, ...]:
    labels = scope.labels(node)
    if None in labels:
        raise scope.error(node, "The missing value cannot be a level.")
    return tuple(map(str, labels))


def _new_labels(scope: Scope, arguments: Arguments, levels: tuple[str, ...]) -> tuple[str, ...]:
    """The `labels` argument, which renames `levels` one for one, or else `levels`."""
    if "labels" not in arguments:
        return levels
    labels = _given_labels(scope, arguments["labels"])
    if len(labels) != len(levels):
        message = f"labels needs a name for each of {len(levels)} levels, and has {len(labels)}."
        raise scope.error(arguments["labels"], message)
    return labels


FUNCTIONS: dict[str, Function] = {
    "factor": _factor,
    "as.factor": _as_factor,
    "relevel": _relevel,
    "C": _contrasts,
    "cut": _cut,
}
