"""The passes that fit a source."""

from dataclasses import replace

from gramian import _core
from gramian.errors import AccuracyError, DataError, NoRowsError
from gramian.model.covariance import Request, request_for
from gramian.model.fitted import Fitted
from gramian.model.fitting import finished
from gramian.model.formula_specification import FormulaSpecification
from gramian.model.options import Options
from gramian.model.responses import Responses
from gramian.model.specification import Data
from gramian.model.weights import Extras
from gramian.sources.passes import Passes, require_unchanged
from gramian.sources.reduction import Reduction
from gramian.sources.source import Source
from gramian.sources.survey import Plan, Survey, check_named

_Many = tuple[FormulaSpecification, Data, Request | None, Options, Responses]

_ONE_SHOT = "a stream can be read only once; fit a file or a list of tables instead"


def fit_source(formula: str, source: Source, extras: Extras, options: Options) -> Fitted | _Many:
    """For `cbind`, what its responses are to be fitted from, now that the levels are known."""
    check_named(extras)
    if extras.vcov != "classical" and not source.can_read_again:
        raise DataError(f"vcov={extras.vcov!r} takes a second pass over the rows, and {_ONE_SHOT}.")
    plan = Plan(formula, source.names, extras, options, source.can_read_again)
    if not source.can_read_again:
        return fit_without_rows(plan, source.survey(plan), _ONE_SHOT)
    specification, core, passes = _reduce(plan, source)
    data = passes.data(specification)
    request = request_for(extras.vcov, data.table, data.alignment())
    if listed := specification.terms.responses:
        responses = Responses([y.label for y in listed], [passes.feed(y) for y in listed])
        return specification, data, request, options, responses
    return finished(Fitted(specification, core, data, options.threads), request)


def fit_without_rows(plan: Plan, survey: Survey, reason: str) -> Fitted:
    fitted = Fitted(*plan.solve(survey), NoRowsError(reason), plan.options.threads)
    return finished(fitted, None)


def _reduce(plan: Plan, source: Source) -> tuple[FormulaSpecification, _core.Fit, Passes]:
    """One pass, with more before it if terms learn, and one after it if float64 falls short."""
    first = survey = source.survey(plan)

    def again() -> Survey:
        later = source.survey(plan)
        require_unchanged(first.records, later.records)
        return later

    while not isinstance(survey.outcome, Reduction):
        plan = replace(plan, lessons={**plan.lessons, **survey.findings})
        survey = again()
    try:
        specification, core = plan.solve(survey)
    except AccuracyError:
        if plan.options.method != _core.Method.auto:
            raise
        plan = replace(plan, options=plan.options._replace(method=_core.Method.precise))
        specification, core = plan.solve(again())
    # The lessons may hold a whole column, and the fit has all it needs of them.
    return specification, core, Passes(source, replace(plan, lessons={}), survey)
