"""A model given by a formula, for `lm`."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from gramian import _core
from gramian.arrays import Flags
from gramian.data.columns import NumberColumn
from gramian.data.levels import level_counts, recode
from gramian.data.rows import Computed, Feed, Rows, feed_of, zeros
from gramian.data.table import Table, require_table
from gramian.errors import FormulaError, warn
from gramian.formula.binding import bind
from gramian.formula.hints import with_backquote_hint
from gramian.formula.schema import CACHED_SCHEMAS, Schema, schema_of, terms_of
from gramian.formula.scope import Frequencies
from gramian.formula.submodels import keeping_terms
from gramian.formula.terms import ModelTerms, Part
from gramian.formula.tokens import right_side
from gramian.formula.variables import FactorVariable, NumericVariable, Variable
from gramian.model.blueprint import Blueprint
from gramian.model.covariance import Request
from gramian.model.side_columns import side_numbers
from gramian.model.specification import INTERCEPT, Data
from gramian.model.weights import Extras, Weighting
from gramian.text import counted, listing

# The core sums over every level that it is told of. In a term of more cells than this, it pays to
# look first for the levels that have no rows.
_FEW_CELLS = 1024

_CONTRASTS = {"treatment": _core.Coding.treatment, "sum": _core.Coding.sum}


class FormulaSpecification:
    """Each variable of the model frame is one input of the core, or one for each of its columns.

    Many fits may share one, so it must not be changed.
    """

    _design: _core.Design | None = None
    _named: tuple[object, tuple[str, ...]] = (None, ())
    """The columns of the latest fit, and their names."""

    def __init__(
        self, terms: ModelTerms, variables: Sequence[Variable], weighting: Weighting
    ) -> None:
        self.terms = terms
        self.weighting = weighting
        self.text = terms.text
        self.response = terms.response.label
        self.intercept = terms.intercept
        self.term_labels = [term.label for term in terms.terms]
        self.offsets = [offset.label for offset in terms.offsets]
        self.variables = {variable.label: variable for variable in variables}
        self.input_names: list[str] = []
        self._inputs: dict[str, range] = {}
        for variable in variables:
            first = len(self.input_names)
            suffixes = variable.suffixes if isinstance(variable, NumericVariable) else ("",)
            self.input_names += [variable.label] * len(suffixes)
            self._inputs[variable.label] = range(first, len(self.input_names))
        self.absorbed = [factor.label for factor in terms.effects]
        self.input_names += self.absorbed + weighting.names

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_design": None}

    @property
    def right_side(self) -> str:
        return right_side(self.text)

    @cached_property
    def crowding(self) -> tuple[int, set[str]]:
        """The cells of all the terms, and the factors in any term that has many."""
        crowded: set[str] = set()
        width = 0
        for term in self.terms.terms:
            factors = [p.variable for p in term.parts if isinstance(p.variable, FactorVariable)]
            cells = math.prod([len(factor.levels) for factor in factors])
            width += cells
            if cells > _FEW_CELLS:
                crowded.update(factor.label for factor in factors if not factor.logical)
        return width, crowded

    def design(self) -> _core.Design:
        if self._design is None:
            self._design = self.blueprint().design()
        return self._design

    def blueprint(self) -> Blueprint:
        inputs = self._inputs
        # A factor with no levels is all missing, which the core reports.
        factors = [
            (inputs[label][0], max(len(variable.levels), 1), variable.logical)
            for label, variable in self.variables.items()
            if isinstance(variable, FactorVariable)
        ]
        end = len(self.input_names) - len(self.weighting.names)
        absorbed = range(end - len(self.absorbed), end)
        # One more level stands for all that were never seen.
        effects = zip(absorbed, self.terms.effects, strict=True)
        factors += [(input, factor.count + 1, False) for input, factor in effects]
        return Blueprint(
            self.input_names,
            factors,
            [
                [(inputs[part.variable.label], _coding(part)) for part in term.parts]
                for term in self.terms.terms
            ],
            self.intercept,
            inputs[self.response],
            [inputs[label][0] for label in self.offsets],
            *self.weighting.positions(end),
            absorbed,
            computed=self._computed_inputs(),
        )

    @cached_property
    def _numbers(self) -> list[NumericVariable]:
        return [each for each in self.variables.values() if isinstance(each, NumericVariable)]

    @cached_property
    def origins(self) -> list[str]:
        """The columns that variables are computed from, and that are not variables themselves."""
        plain = {variable.column for variable in self._numbers}
        read = [name for each in self._numbers if each.column is None for name in each.columns]
        return [name for name in dict.fromkeys(read) if name not in plain]

    def _computed_inputs(self) -> list[tuple[int, list[int]]]:
        places = {name: -1 - place for place, name in enumerate(self.origins)}
        places |= {
            v.column: self._inputs[v.label][0] for v in self._numbers if v.column is not None
        }
        return [
            (input, [places[name] for name in variable.columns])
            for variable in self._numbers
            if variable.column is None
            for input in self._inputs[variable.label]
        ]

    def keeping(self, terms: Sequence[int]) -> "FormulaSpecification":
        variables = list(self.variables.values())
        return FormulaSpecification(keeping_terms(self.terms, terms), variables, self.weighting)

    def coefficient_names(self, fit: _core.Fit) -> tuple[str, ...]:
        named, columns = self._named, fit.columns()
        if named[0] != columns:
            named = self._named = columns, self._names_of(columns)
        return named[1]

    def _names_of(self, columns: list[tuple[int, list[int]]]) -> tuple[str, ...]:
        terms = [
            [Part(self.variables[part.variable.label], part.full_dummies) for part in term.parts]
            for term in self.terms.terms
        ]
        names = [
            ":".join(map(Part.name, terms[term], choices)) if term >= 0 else INTERCEPT
            for term, choices in columns
        ]
        if len(set(names)) == len(names):
            return tuple(names)
        uses = Counter(names)
        taken = {name for name in names if uses[name] == 1}
        for place, (term, choices) in enumerate(columns):
            if uses[names[place]] > 1:
                name = ":".join(map(Part.bracketed_name, terms[term], choices))
                # Levels may hold brackets themselves.
                while name in taken:
                    name += "'"
                taken.add(name)
                names[place] = name
        return tuple(names)

    def new_data(self, fit: _core.Fit, new: Any, *, scored: bool = False, y: Any = None) -> Data:
        if y is not None:
            raise TypeError("A fit of a formula finds its response in the table: score(new).")
        table = require_table(new, "new")
        needed = {variable.label for variable in (*self.terms.predictors, *self.terms.offsets)}
        if scored:
            needed.add(self.response)
        columns = [name for label in sorted(needed) for name in self.variables[label].columns]
        # A dict has no number of rows until one of its columns is read.
        for name in columns or (table.names[:1] if table.alignment().rows is None else ()):
            table.column(name)

        effects = effect_feeds(self.terms, table)
        feeds: list[Feed] = []
        unseen: dict[str, Flags] = {}
        for label, variable in self.variables.items():
            if label not in needed:
                feeds.append(_core.Columns.absent(table.rows, len(self._inputs[label])))
            elif isinstance(variable, FactorVariable):
                if scored:
                    unseen[label] = np.zeros(table.rows, np.bool_)
                levels = fit.levels(self._inputs[label][0])
                feeds.append(_fitted_codes(variable, levels, table, unseen.get(label)))
            else:
                feeds.append(feed_for(variable, table))
        if scored:
            _warn_of_unseen(unseen)
        feeds += effects
        feeds.append(_core.Columns.absent(table.rows, len(self.weighting.names)))
        return Data(Rows(feeds, table.rows, table.alignment().index), table)


def specify_formula(
    formula: str, data: Any, extras: Extras
) -> tuple[FormulaSpecification, Data, Request | None]:
    table = require_table(data, "data")
    exclude = extras.not_predictors
    try:
        schema = schema_of(formula, table, exclude)
        known = schema and terms_of(schema)
        terms = known or bind(
            formula, table, exclude=exclude, frequencies=frequencies_in(table, extras.frequency)
        )
    except FormulaError as error:
        raise with_backquote_hint(error, formula, table.names) from None
    alignment = table.alignment()
    weighting, weight_feeds, request = extras.read(table, alignment)
    specification, rows = _with_rows(
        _shared(schema, weighting) if known else _specified(terms, weighting), table, weight_feeds
    )
    rows.index = alignment.index
    return specification, Data(rows, table), request


def frequencies_in(table: Table, given: Any) -> Frequencies:
    """`given` is the argument `freq_weights`."""
    if given is None:
        return None
    return lambda: side_numbers(given, "freq_weights", table, table.alignment()).numbers(
        0, table.rows
    )


def specify_terms(
    terms: ModelTerms, table: Table, weighting: Weighting, weight_feeds: list[Feed]
) -> tuple[FormulaSpecification, Rows]:
    return _with_rows(_specified(terms, weighting), table, weight_feeds)


def _specified(terms: ModelTerms, weighting: Weighting) -> FormulaSpecification:
    return FormulaSpecification(terms, list(terms.variables), weighting)


@lru_cache(CACHED_SCHEMAS)
def _shared(schema: Schema, weighting: Weighting) -> FormulaSpecification:
    terms = terms_of(schema)
    assert terms is not None
    return _specified(terms, weighting)


def _with_rows(
    specification: FormulaSpecification, table: Table, weight_feeds: list[Feed]
) -> tuple[FormulaSpecification, Rows]:
    terms, (width, crowded) = specification.terms, specification.crowding
    variables: Sequence[Variable] = terms.variables
    if crowded:
        variables = [
            _without_empty_levels(variable, table)
            if isinstance(variable, FactorVariable) and variable.label in crowded
            else variable
            for variable in variables
        ]
        specification = FormulaSpecification(terms, variables, specification.weighting)
    feeds = [feed_for(variable, table) for variable in variables]
    feeds += effect_feeds(terms, table) + weight_feeds
    # Each batch costs width^2 to merge, which its rows should outweigh.
    least_batch_rows = width**2 // 4
    origins = [origin_feed(name, table) for name in specification.origins]
    return specification, Rows(feeds, table.rows, None, least_batch_rows, origins)


def origin_feed(name: str, table: Table) -> Feed:
    """Only numbers can have been rounded."""
    column = table.column(name)
    if isinstance(column, NumberColumn) and column.kind == "number":
        return feed_of(column)
    return zeros(table.rows)


def effect_feeds(terms: ModelTerms, table: Table) -> list[Feed]:
    return [_core.Columns.from_array(factor.codes(table)) for factor in terms.effects]


def _coding(part: Part) -> _core.Coding:
    if isinstance(part.variable, FactorVariable) and not part.full_dummies:
        return _CONTRASTS[part.variable.contrast]
    return _core.Coding.full


def _without_empty_levels(factor: FactorVariable, table: Table) -> FactorVariable:
    counts = level_counts(factor.codes(table), len(factor.levels))
    return factor.keeping(np.flatnonzero(counts).tolist())


def feed_for(variable: Variable, table: Table) -> Feed:
    if isinstance(variable, FactorVariable):
        return _core.Columns.from_array(variable.codes(table))
    name = variable.column_in(table)
    column = None if name is None else table.column(name)
    if isinstance(column, NumberColumn) and column.in_place is not None:
        return column.in_place
    evaluate, check = partial(variable.evaluate, table), partial(variable.check, table)
    return Computed(len(variable.suffixes), evaluate, check)


def _fitted_codes(
    factor: FactorVariable, fitted_levels: list[int], table: Table, unseen: Flags | None
) -> Feed:
    if len(fitted_levels) == len(factor.levels):
        return _core.Columns.from_array(factor.codes(table, unseen))
    # A level whose rows were all dropped from the fit is unseen too.
    codes = factor.keeping(fitted_levels).codes(table, unseen)
    return _core.Columns.from_array(recode(codes, fitted_levels))


def _warn_of_unseen(by_factor: dict[str, Flags]) -> None:
    if found := {label: rows for label, rows in by_factor.items() if rows.any()}:
        rows = int(np.count_nonzero(np.logical_or.reduce(list(found.values()))))
        warn(
            f"Not predictable, and so left out of the score: {counted(rows, 'row')}. Each has a "
            f"level of {listing(found)} that the model was not fitted on."
        )
