"""A Dask DataFrame, worked on where its partitions are."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from gramian.data.sources.source import Source
from gramian.errors import DataError
from gramian.extras import import_extra

# A merge takes far less than scheduling it does, so the tree is shallow.
_MERGED_AT_ONCE = 8


class DaskSource(Source):
    """Only `read` brings rows to the caller. Every task is pure, so a lost one is done again."""

    is_distributed = True

    def __init__(self, frame: Any) -> None:
        self._dask = import_extra("dask", "dask")
        self._frame = frame
        self._keys = {str(key): key for key in frame.columns}
        self._sizes: dict[tuple[str, ...], list[int]] = {}
        """Of the partitions. Dask reads several files as one when few columns are chosen."""
        super().__init__(map(str, frame.columns), self._computed)

    def map_reduce[Part, Result](
        self,
        columns: Sequence[str],
        work: Callable[[Any, int], Part],
        merge: Callable[[list[Part]], Part],
        finish: Callable[[Part], Result],
        *,
        numbered: bool = False,
    ) -> Result | None:
        delayed = self._dask.delayed
        sizes = self._counted(columns) if numbered else []
        level = self._each_partition(columns, partial(_attempt, work), sizes)
        steps = self._shared((merge, finish))
        while len(level) > 1:
            firsts = range(0, len(level), _MERGED_AT_ONCE)
            level = [delayed(_merged)(steps, *level[i : i + _MERGED_AT_ONCE]) for i in firsts]
        outcome: _Outcome = delayed(_finished)(steps, level[0]).compute()
        if outcome.error is None:
            self._sizes[tuple(columns)] = outcome.sizes
            return outcome.value  # type: ignore[no-any-return]
        if not numbered and any(outcome.sizes):
            # No partition knew where it starts, so the faulty one is told, and fails again.
            again = self._each_partition(columns, partial(_attempt, work), outcome.sizes)
            raise again[len(outcome.sizes)].compute().error or outcome.error
        raise outcome.error

    def exchange[Result, Part](
        self,
        columns: Sequence[str],
        split: Callable[[Sequence[int], Any, int], list[Part]],
        work: Callable[[int, list[Part]], Result],
        buckets: int,
        *,
        numbered: bool = False,
    ) -> list[Result]:
        sizes = self._counted(columns) if numbered else []
        parts = self._each_partition(columns, partial(_split, split, buckets), sizes)
        worked, step = self._dask.delayed(_worked), self._shared(work)
        tasks = [worked(step, b, *(own[b] for own in parts)) for b in range(buckets)]
        return [box.contents for box in self._dask.compute(*tasks)]

    def _counted(self, columns: Sequence[str]) -> list[int]:
        if tuple(columns) not in self._sizes:
            counts = self._each_partition(columns, _count, [])
            self._sizes[tuple(columns)] = list(self._dask.compute(*counts))
        return self._sizes[tuple(columns)]

    def _each_partition(
        self, columns: Sequence[str], work: Callable[[Any, int], Any], sizes: list[int]
    ) -> list[Any]:
        """Dask fuses the work with the making of its partition, whose rows then never travel."""
        step = self._shared((work, dict(enumerate(accumulate(sizes), start=1))))
        results = self._chosen(columns).map_partitions(
            _on_partition, step, meta=("result", object), enforce_metadata=False
        )
        return list(results.to_delayed())

    def _shared(self, contents: Any) -> Any:
        """One node of the graph, so that each worker fetches a step and its model once."""
        return self._dask.delayed(_Box(contents), traverse=False)

    def _chosen(self, columns: Sequence[str]) -> Any:
        return self._frame[[self._keys[name] for name in columns]]

    def _computed(self, columns: Sequence[str]) -> Iterator[Any]:
        partitions = self._chosen(columns).to_delayed()
        first, last = (set(self._dask.optimize(partitions[i])[0].dask) for i in (0, -1))
        if len(partitions) > 1 and first & last:
            # Each would otherwise compute again the join or the shuffle that they share.
            partitions = self._dask.persist(*partitions)
        for partition in partitions:
            yield partition.compute()


class _Box:
    """Dask would take a tuple or a list apart."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


class _Outcome:
    """Of consecutive partitions, as far as the first that fails."""

    def __init__(self, sizes: list[int], value: Any, error: DataError | None = None) -> None:
        self.sizes, self.value, self.error = sizes, value, error


def _on_partition(partition: Any, step: _Box, partition_info: Any = None) -> Any:
    work, first_rows = step.contents
    return work(partition, first_rows.get(partition_info["number"], 0))


def _count(partition: Any, first_row: int) -> int:
    return len(partition)


def _attempt(work: Callable[[Any, int], Any], partition: Any, first_row: int) -> _Outcome:
    try:
        return _Outcome([len(partition)], work(partition, first_row))
    except DataError as error:
        return _Outcome([], None, error)


def _merged(steps: _Box, *outcomes: _Outcome) -> _Outcome:
    sizes = []
    for outcome in outcomes:
        sizes += outcome.sizes
        if outcome.error is not None:
            return _Outcome(sizes, None, outcome.error)
    return _Outcome(sizes, steps.contents[0]([outcome.value for outcome in outcomes]))


def _finished(steps: _Box, outcome: _Outcome) -> _Outcome:
    if outcome.error is not None:
        return outcome
    return _Outcome(outcome.sizes, steps.contents[1](outcome.value))


def _split(
    split: Callable[..., list[Any]], buckets: int, partition: Any, first_row: int
) -> list[_Box]:
    return [_Box(part) for part in split(range(buckets), partition, first_row)]


def _worked(step: _Box, bucket: int, *parts: _Box) -> _Box:
    return _Box(step.contents(bucket, [part.contents for part in parts]))
