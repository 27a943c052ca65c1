"""Many responses on one design, sharing a reduction wherever they share their rows."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.responses import Responses
from gramian.data.rows import Rows, numbers_of, zeros
from gramian.errors import DataError, NoRowsError
from gramian.model.blueprint import Blueprint
from gramian.model.covariance import Request
from gramian.model.fitted import Fitted
from gramian.model.fitting import fit_each
from gramian.model.options import Options
from gramian.model.prediction import warn_of_unpredictable
from gramian.model.specification import Data, Specification

# A reduction's memory grows with the square of its responses, and each robust covariance is a pass
# over all of them.
_MOST_SHARED, _MOST_SHARED_IF_ROBUST = 512, 8

# With few rows, fewer responses share one, so that it does not outweigh their data.
_FEWEST_SHARED, _ROWS_PER_SHARED = 64, 4


class SharedFit(NamedTuple):
    """Responses that were reduced together. Their inputs follow the specification's."""

    positions: list[int]
    blueprint: Blueprint
    core: _core.Fit
    rows: Rows | None


class ManyResponses:
    """The row passes of a fit of many responses. Pickled, it keeps no rows."""

    def __init__(self, specification: Specification, shared: list[SharedFit], threads: int) -> None:
        self.specification = specification
        self.shared = shared
        self.threads = threads

    def __getstate__(self) -> tuple[Specification, list[tuple[Any, ...]]]:
        stored = [(s.positions, s.blueprint, _core.state_of(s.core)) for s in self.shared]
        return self.specification, stored

    def __setstate__(self, state: tuple[Specification, list[tuple[Any, ...]]]) -> None:
        self.specification, self.threads = state[0], 0
        self.shared = [
            SharedFit(positions, blueprint, _core.restore_fit(blueprint.design(), numbers), None)
            for positions, blueprint, numbers in state[1]
        ]

    def each_core(self) -> list[_core.Fit]:
        """In the responses' order."""
        cores = {
            position: shared.core.for_response(response)
            for shared in self.shared
            for response, position in enumerate(shared.positions)
        }
        return [cores[position] for position in range(len(cores))]

    def row_values(self, *, residuals: bool) -> Floats:
        parts = []
        for shared in self.shared:
            if shared.rows is None:
                raise NoRowsError
            parts.append(
                _core.rows_of_each(shared.core, shared.rows.source, residuals, self.threads)
            )
        return self._side_by_side(parts)

    def predict(self, new: Any) -> Floats:
        parts = []
        for shared in self.shared:
            rows = self.specification.new_data(shared.core, new).rows
            absent = _core.Columns.absent(rows.count, len(shared.positions))
            work = partial(_core.predict_each, shared.core, rows.count, self.threads)
            values, unpredictable = replace(rows, feeds=[*rows.feeds, absent]).run(work)
            fitted = Fitted(self.specification, shared.core, None, self.threads)
            warn_of_unpredictable(fitted, unpredictable, "NaN")
            parts.append(values)
        return self._side_by_side(parts)

    def _side_by_side(self, parts: list[Floats]) -> Floats:
        if len(parts) == 1:
            return parts[0].T
        whole = np.empty((sum(map(len, parts)), parts[0].shape[1]))
        for shared, part in zip(self.shared, parts, strict=True):
            whole[shared.positions] = part
        return whole.T


def fit_responses(
    specification: Specification,
    data: Data,
    request: Request | None,
    options: Options,
    responses: Responses,
) -> ManyResponses:
    """The specification's own response is set aside."""
    base = specification.blueprint()
    # Zeros in its place drop no rows.
    feeds = data.rows.replacing(base.responses[0], zeros(data.rows.count)).feeds
    first = len(base.input_names)

    def reduce(positions: list[int]) -> list[SharedFit]:
        blueprint = base._replace(
            input_names=[*base.input_names, *(str(responses.labels[j]) for j in positions)],
            responses=range(first, first + len(positions)),
        )
        rows = replace(data.rows, feeds=[*feeds, *(responses.feeds[j] for j in positions)])
        try:
            core = fit_each(blueprint.design(), rows, options)[0]
            if not any(core.rows().missing_by_input[first:]):
                return [SharedFit(positions, blueprint, core, rows)]
            failure = None
        except DataError as error:
            failure = error
        alike = _by_missing_rows(positions, responses, rows.count)
        if len(alike) > 1:
            return [shared for part in alike for shared in reduce(part)]
        if failure is not None:
            raise failure
        return [SharedFit(positions, blueprint, core, rows)]

    count = len(responses.labels)
    step = min(max(data.rows.count // _ROWS_PER_SHARED, first, _FEWEST_SHARED), _MOST_SHARED)
    step = step if request is None else _MOST_SHARED_IF_ROBUST
    starts = range(0, count, step)
    groups = [group for start in starts for group in reduce([*range(count)[start : start + step]])]
    return ManyResponses(specification, groups, options.threads)


def _by_missing_rows(positions: list[int], responses: Responses, rows: int) -> list[list[int]]:
    patterns: dict[bytes, list[int]] = {}
    for position in positions:
        missing = np.isnan(numbers_of(responses.feeds[position], rows))
        patterns.setdefault(np.packbits(missing).tobytes(), []).append(position)
    return list(patterns.values())
