"""Results that pair each row with its residual, but do not depend on the order of the rows."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, cast

from gramian.errors import ReorderedError
from gramian.model.results import Results, results_of

if TYPE_CHECKING:
    from gramian.data.sources.rows import SourceRows
    from gramian.fit import Fit


def in_any_order[Result](fit: Results, work: Callable[[Results], Result]) -> Result:
    """If the source does not repeat its order, the work is done on one reading of it."""
    try:
        return work(fit)
    except ReorderedError:
        rows = cast("SourceRows", fit.frame.rows).as_they_come()
        if rows is None:
            raise
    return work(Results(fit.frame._replace(held=rows), fit.core, fit.threads, fit.robust))


def of_any_order[Call: Callable[..., Any]](call: Call) -> Call:
    """The same for a public function of a fit."""

    @wraps(call)
    def wrapped(fit: Fit, *arguments: Any, **options: Any) -> Any:
        results = results_of(fit, f"gm.{call.__name__}")
        return in_any_order(results, lambda own: call(type(fit)(own), *arguments, **options))

    return cast("Call", wrapped)
