"""A Dask DataFrame, surveyed where its partitions are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from gramian.errors import DataError
from gramian.extras import import_extra
from gramian.sources.source import Source
from gramian.sources.survey import Plan, Survey

# A merge takes far less than scheduling it does, so the tree is shallow.
_MERGED_AT_ONCE = 8


class DaskSource(Source):
    """Only a row pass brings rows to the caller, a partition at a time."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._keys = {str(key): key for key in frame.columns}
        super().__init__(map(str, frame.columns), self._computed)

    def survey(self, plan: Plan) -> Survey:
        dask = import_extra("dask", "dask")
        # Dask already runs a task on each core.
        plan = replace(plan, options=plan.options._replace(threads=plan.options.threads or 1))
        partitions = self._partitions(plan.columns)
        attempt, merge = dask.delayed(partial(_attempt, plan)), dask.delayed(_merged)
        level = [attempt(partition, number) for number, partition in enumerate(partitions)]
        while len(level) > 1:
            starts = range(0, len(level), _MERGED_AT_ONCE)
            level = [merge(*level[start : start + _MERGED_AT_ONCE]) for start in starts]
        outcome: _Outcome = level[0].compute()
        if outcome.survey is not None:
            return outcome.survey
        # No partition knows where it starts, so the faulty one is told, and fails again.
        first_row = dask.delayed(sum)([*map(dask.delayed(len), partitions[: outcome.faulty])])
        dask.delayed(partial(Plan.survey, plan))(partitions[outcome.faulty], first_row).compute()
        raise DataError(f"In partition {outcome.faulty}: {outcome.message}")

    def _partitions(self, columns: Sequence[str]) -> list[Any]:
        return list(self._frame[[self._keys[name] for name in columns]].to_delayed())

    def _computed(self, columns: Sequence[str]) -> Iterator[Any]:
        for partition in self._partitions(columns):
            yield partition.compute()


class _Outcome:
    """A survey, or the first partition that has none. Dask would take a tuple apart."""

    def __init__(self, survey: Survey | None, faulty: int = 0, message: str = "") -> None:
        self.survey, self.faulty, self.message = survey, faulty, message


def _attempt(plan: Plan, partition: Any, number: int) -> _Outcome:
    try:
        return _Outcome(plan.survey(partition, 0))
    except DataError as error:
        return _Outcome(None, number, str(error))


def _merged(*outcomes: _Outcome) -> _Outcome:
    surveys = []
    for outcome in outcomes:
        if outcome.survey is None:
            return outcome
        surveys.append(outcome.survey)
    return _Outcome(reduce(Survey.merged, surveys))
