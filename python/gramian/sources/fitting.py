"""The passes that fit a source."""

from dataclasses import replace

from gramian import _core
from gramian.data.responses import Responses
from gramian.errors import AccuracyError, DataError, FormulaError, NoRowsError
from gramian.formula.absorbed import bind_effects
from gramian.formula.binding import effects_of
from gramian.formula.functions.registry import FUNCTIONS
from gramian.formula.hints import with_backquote_hint
from gramian.formula.scope import Scope
from gramian.model.covariance import Request, request_for
from gramian.model.fitted import Fitted
from gramian.model.fitting import finished, fit_model
from gramian.model.formula_specification import FormulaSpecification, frequencies_in
from gramian.model.options import Options
from gramian.model.specification import Data
from gramian.model.weights import Extras
from gramian.sources.findings import lessons_of
from gramian.sources.passes import Passes, require_unchanged
from gramian.sources.reduction import Reduction
from gramian.sources.source import Source
from gramian.sources.survey import Plan, Survey, check_model

_Many = tuple[FormulaSpecification, Data, Request | None, Options, Responses]

_ONE_SHOT = "a stream can be read only once; fit a file or a list of tables instead"


def fit_source(formula: str, source: Source, extras: Extras, options: Options) -> Fitted | _Many:
    """For `cbind`, what its responses are to be fitted from, now that the levels are known."""
    try:
        return _fit_source(formula, source, extras, options)
    except FormulaError as error:
        raise with_backquote_hint(error, formula, source.names) from None


def _fit_source(formula: str, source: Source, extras: Extras, options: Options) -> Fitted | _Many:
    check_model(formula, extras, can_read_again=source.can_read_again)
    plan = Plan(formula, source.names, extras, options, source.can_read_again, source.needs_hashing)
    if not source.can_read_again:
        if extras.vcov != "classical":
            raise DataError(f"vcov={extras.vcov!r} takes a second pass, and {_ONE_SHOT}.")
        return fit_without_rows(plan, source.survey(plan), _ONE_SHOT)

    plan, survey = _learn(plan, source)
    specification = plan.specify(survey)
    passes = Passes(source, plan, survey)
    table = passes.whole_table()
    if absorbed := effects_of(formula):
        scope = Scope(formula, table, FUNCTIONS, frequencies_in(table, extras.frequency))
        effects = bind_effects(scope, absorbed)
        terms, variables = specification.terms, list(specification.variables.values())
        specification = FormulaSpecification(
            replace(terms, effects=effects), variables, plan.weighting
        )
    data = Data(passes.rows(specification, table), table)
    request = request_for(extras.vcov, table, data.alignment())
    if absorbed:
        return fit_model(specification, data, request, options)
    if listed := specification.terms.responses:
        responses = Responses([y.label for y in listed], [passes.feed(y) for y in listed])
        return specification, data, request, options, responses
    core = _solve(plan, source, specification, survey)
    return finished(Fitted(specification, core, data, options.threads), request)


def fit_without_rows(plan: Plan, survey: Survey, reason: str) -> Fitted:
    specification = plan.specify(survey)
    core = plan.solve(specification, survey)
    return finished(Fitted(specification, core, NoRowsError(reason), plan.options.threads), None)


def _learn(plan: Plan, source: Source) -> tuple[Plan, Survey]:
    """Passes until one has learnt enough to reduce the rows, which is most often the first."""
    survey = source.survey(plan)
    while not isinstance(survey.outcome, Reduction):
        plan = replace(plan, lessons={**plan.lessons, **lessons_of(survey.findings)})
        survey = _survey_again(plan, source, survey)
    return plan, survey


def _solve(
    plan: Plan, source: Source, specification: FormulaSpecification, survey: Survey
) -> _core.Fit:
    try:
        return plan.solve(specification, survey)
    except AccuracyError:
        if plan.options.method != _core.Method.auto:
            raise
    plan = replace(plan, options=plan.options._replace(method=_core.Method.precise))
    return plan.solve(specification, _survey_again(plan, source, survey))


def _survey_again(plan: Plan, source: Source, before: Survey) -> Survey:
    survey = source.survey(plan)
    require_unchanged(before.records, survey.records)
    return survey
