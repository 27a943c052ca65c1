"""From a model frame to its results. Every fit comes this way."""

from collections.abc import Sequence

import numpy as np

from gramian import _core
from gramian.data.responses import Responses
from gramian.data.table import Table
from gramian.data.values import AnyValues, PerBatch, zeros
from gramian.errors import DataError, NoRowsError
from gramian.model.frame import ModelFrame
from gramian.model.inputs import Input, Role
from gramian.model.options import Options
from gramian.model.results import Results
from gramian.model.vcov.protocol import Vcov

# A reduction's memory grows with the square of its responses, or with their fixed effects; and each
# robust covariance is a pass over all of them.
_MOST_SHARED, _MOST_SHARED_IF_ABSORBED, _MOST_SHARED_IF_ROBUST = 512, 64, 8

# With few rows, fewer responses share one, so that it does not outweigh their data.
_FEWEST_SHARED, _ROWS_PER_SHARED = 64, 4


def estimate(frame: ModelFrame, options: Options, vcov: Vcov | None = None) -> list[Results]:
    """One for each set of responses that share their rows. It gives no warnings."""
    if frame.responses is None:
        (core,) = solve(frame, options)
        frame = frame._replace(first_reading=None) if frame.first_reading else frame
        fits = [Results(frame, core, options.threads)]
    else:
        fits = _estimate_each(frame, frame.responses, options, vcov)
    return fits if vcov is None else [fit.with_vcov(vcov) for fit in fits]


def solve(frame: ModelFrame, options: Options) -> list[_core.Fit]:
    """The core's fit of each input that is a response. It reads the rows as often as it must."""
    design, first = frame.design(), frame.first_reading
    if first is None:
        return frame.run(lambda source: _core.fit_each(source, design, *options))
    summary, levels = first
    if isinstance(frame.held, NoRowsError):
        return summary.solve(options.threads)
    return frame.run(lambda source: _core.resume_fit(source, design, summary, levels, *options))


def _estimate_each(
    frame: ModelFrame, responses: Responses, options: Options, vcov: Vcov | None
) -> list[Results]:
    # Zeros in the place of the specification's own response drop no rows.
    blank = (
        frame.rows.bound(PerBatch((), _zeros_of)) if frame.rows.table else zeros(frame.rows.count)
    )
    inputs = [i._replace(values=blank) if i.role is Role.RESPONSE else i for i in frame.inputs]
    frame = frame._replace(inputs=tuple(inputs), responses=None).without(Role.RESPONSE)
    width = len(frame.names)

    def reduce(positions: Sequence[int]) -> list[Results]:
        own = frame.with_inputs(
            *(
                Input([str(responses.labels[j])], Role.RESPONSE, responses.values[j])
                for j in positions
            )
        )
        outcome: Results | DataError
        try:
            outcome = Results(own, solve(own, options)[0], options.threads)
            outcome.positions = positions
            if not any(outcome.core.rows().missing_by_input[width:]):
                return [outcome]
        except DataError as error:
            outcome = error
        alike = _by_missing_rows(frame, {j: responses.values[j] for j in positions})
        if len(alike) > 1:
            return [results for part in alike for results in reduce(part)]
        if isinstance(outcome, DataError):
            raise outcome
        return [outcome]

    step = min(max(frame.rows.count // _ROWS_PER_SHARED, width, _FEWEST_SHARED), _MOST_SHARED)
    step = _MOST_SHARED_IF_ABSORBED if frame.having(Role.EFFECT) else step
    step = _MOST_SHARED_IF_ROBUST if vcov else step
    every = range(len(responses.labels))
    return [results for start in every[::step] for results in reduce(every[start : start + step])]


def _zeros_of(table: Table) -> _core.Columns:
    return zeros(table.rows)


def _by_missing_rows(frame: ModelFrame, responses: dict[int, AnyValues]) -> list[list[int]]:
    patterns: dict[bytes, list[int]] = {}
    for position, values in responses.items():
        missing = np.isnan(frame.rows.numbers(values))
        patterns.setdefault(np.packbits(missing).tobytes(), []).append(position)
    return list(patterns.values())
