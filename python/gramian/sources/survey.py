"""What one pass makes of a batch, and how the model is put together from all of them.

Streams, files and Dask differ only in the order in which they call `Plan.survey` and `merged`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from gramian import _core
from gramian.data.rows import Feed, Rows
from gramian.errors import FormulaError, InfiniteValueError, collecting_warnings, warn
from gramian.formula import syntax
from gramian.formula.binding import bind, columns_read_by, effects_of
from gramian.formula.messages import formula_error
from gramian.formula.terms import ModelTerms
from gramian.formula.variables import FactorVariable
from gramian.model.blueprint import Blueprint
from gramian.model.covariance import columns_named_by
from gramian.model.formula_specification import FormulaSpecification, frequencies_in, specify_terms
from gramian.model.options import Options
from gramian.model.weights import Extras, Weighting
from gramian.sources.batch import BatchTable
from gramian.sources.findings import ColumnRecord, Findings, merged_findings
from gramian.sources.reduction import Reduction, levels_of
from gramian.sources.scopes import BatchScope, RecordedFrame, Unlearnt, WholeScope

# The precise route costs a batch of fewer rows no more than binding the formula to it does.
_FEW_ROWS = 2048


class Survey(NamedTuple):
    """Of consecutive rows. It holds none of them, unless a quantile is being learnt."""

    rows: int
    records: Mapping[str, ColumnRecord]
    findings: Findings
    warnings: tuple[str, ...]
    outcome: Reduction | syntax.Call
    """Or the first call that must learn from all the rows before any can be reduced."""

    def merged(self, later: "Survey") -> "Survey":
        records = merged_findings(self.records, later.records)
        outcome = self.outcome
        if isinstance(outcome, Reduction) and isinstance(later.outcome, Reduction):
            outcome = outcome.merged(later.outcome)
        return Survey(
            self.rows + later.rows,
            records,
            merged_findings(self.findings, later.findings),
            tuple(dict.fromkeys(self.warnings + later.warnings)),
            outcome,
        )


class _Binding(NamedTuple):
    terms: ModelTerms
    blueprint: Blueprint
    design: _core.Design


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to survey a batch."""

    formula: str
    names: tuple[str, ...]
    """Of all the source's columns."""

    extras: Extras
    options: Options
    can_read_again: bool
    hashes: bool = False
    """Whether later passes need the columns' fingerprints to know that nothing has changed."""

    lessons: Findings = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _bindings(self) -> dict[bool, _Binding]:
        """Under True, the one that serves every batch whose columns are all numbers."""
        return {}

    @cached_property
    def columns(self) -> list[str]:
        """Those to read. A wrong name is left for the binding to report."""
        named = self.extras.column_names
        wanted = {*columns_read_by(self.formula, self.names), *named}
        return [name for name in self.names if name in wanted] or list(self.names[:1])

    @cached_property
    def weighting(self) -> Weighting:
        """Every cluster column screens the rows, since any batch may have a gap in it."""
        precision, frequency, vcov, *_ = self.extras
        return Weighting(precision, frequency, precision is not None, tuple(columns_named_by(vcov)))

    def side_input(self, place: int, table: BatchTable) -> Feed:
        weighting = self.weighting
        return table.side_input(weighting.names[place], is_screen=place < len(weighting.screens))

    def survey(self, native: object, first_row: int) -> Survey:
        columns = self.columns
        table = BatchTable(native, self.names, columns, first_row)
        frequencies = frequencies_in(table, self.extras.frequency)
        scope = BatchScope(self.formula, table, table.blanks, self.lessons, frequencies)
        outcome: Reduction | syntax.Call
        with collecting_warnings() as warnings:
            try:
                outcome = self._reduce(table, scope)
            except Unlearnt as unlearnt:
                outcome = unlearnt.call
                if not self.can_read_again:
                    raise self._needs_first_pass(outcome) from None
                scope.study_every_call()
        records = table.records(columns, hashed=self.hashes)
        return Survey(table.rows, records, scope.findings, tuple(warnings), outcome)

    def specify(self, survey: Survey) -> FormulaSpecification:
        """The model of all the surveyed rows, but for its fixed effects."""
        reduction = survey.outcome
        assert isinstance(reduction, Reduction)
        frame = RecordedFrame(self.names, survey.records, {**self.lessons, **survey.findings})
        with collecting_warnings() as warnings:
            scope = WholeScope(self.formula, frame)
            terms = bind(self.formula, frame, exclude=self.extras.not_predictors, scope=scope)
        # A crowded factor's declared levels that had no rows were left out of each batch.
        variables = list(terms.variables)
        for place, variable in enumerate(variables):
            if isinstance(variable, FactorVariable) and not variable.logical:
                input = reduction.blueprint.input_names.index(variable.label)
                seen = set(reduction.levels.get(input, ()))
                kept = [code for code, level in enumerate(variable.levels) if level in seen]
                variables[place] = variable.keeping(kept)
        for message in dict.fromkeys([*warnings, *survey.warnings]):
            warn(message)
        return FormulaSpecification(terms, variables, self.weighting)

    def solve(self, specification: FormulaSpecification, survey: Survey) -> _core.Fit:
        assert isinstance(survey.outcome, Reduction)
        summary = survey.outcome.under(specification.blueprint(), levels_of(specification))
        return summary.solve(self.options.threads)[0]

    def _reduce(self, table: BatchTable, scope: BatchScope) -> Reduction:
        is_numbers = not table.blanks and all(table.kind(c) == "number" for c in self.columns)
        binding = self._bindings.get(is_numbers)
        terms = (
            binding.terms
            if binding
            else bind(self.formula, table, exclude=self.extras.not_predictors, scope=scope)
        )
        if terms.responses and not self.can_read_again:
            raise FormulaError(
                "Each response of cbind() drops its own incomplete rows, which takes further "
                "passes, and these rows can be read only once. Fit each response on its own."
            )
        sides = [self.side_input(place, table) for place in range(len(self.weighting.names))]
        specification, rows = specify_terms(terms, table, self.weighting, sides)
        levels = levels_of(specification)
        if binding is None:
            blueprint = specification.blueprint()
            binding = _Binding(terms, blueprint, blueprint.design())
            # Otherwise the binding has looked at this batch's values.
            if is_numbers and not levels and not scope.findings:
                self._bindings[True] = binding
        summary = self._summarize(binding.design, rows, table.first_row)
        return Reduction(binding.blueprint, levels, summary)

    def _summarize(self, design: _core.Design, rows: Rows, first_row: int) -> _core.Summary:
        method, missing, threads = self.options
        if method == _core.Method.auto and self.can_read_again and rows.count >= _FEW_ROWS:
            method = _core.Method.cholesky

        def work(source: "_core._Source") -> _core.Summary:
            try:
                return _core.summarize(source, first_row, design, method, missing, threads)
            except InfiniteValueError as error:
                error.row -= first_row
                raise

        return rows.run(work)

    def _needs_first_pass(self, call: syntax.Call) -> FormulaError:
        message = (
            f"{call.function.name}() learns from all the rows, which takes a first pass, and these "
            "can be read only once. Give it its constants or its levels, or fit a source that can "
            "be read again, such as a file or a list of tables."
        )
        return formula_error(self.formula, call, message)


def check_model(formula: str, extras: Extras, *, can_read_again: bool) -> None:
    """What can be refused before any row is read."""
    if (effects := effects_of(formula)) and not can_read_again:
        message = (
            "Fixed effects take several passes, and these rows can be read only once. If their "
            "levels are few, fit them as ordinary factors, as in y ~ x + factor(firm)."
        )
        raise formula_error(formula, effects, message)
    for argument, given in (("weights", extras.precision), ("freq_weights", extras.frequency)):
        if not (given is None or isinstance(given, str)):
            raise TypeError(f"For rows that come in batches, {argument} must be a column's name.")
