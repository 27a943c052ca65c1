"""What a benchmark is: one job, done by gramian and by its peers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Prepared(NamedTuple):
    """A call whose arguments are made afresh for each round, off the clock."""

    call: Callable[..., object]
    arguments: Callable[[], tuple[Any, ...]]


class SelfTimed(NamedTuple):
    """A call that runs in another process, and returns the best time that it measured there."""

    seconds: Callable[[], float]


Contender = Callable[[Any], Callable[[], object] | Prepared | SelfTimed]
"""Given the race's data, does whatever is not to be timed, and returns what is."""


@dataclass(frozen=True)
class Race:
    name: str
    make_data: Callable[[], Any]
    ours: Mapping[str, Contender]
    peers: Mapping[str, Contender]
    """The ratio is to the fastest of these. Names that differ only after a comma are one peer."""

    target: float = 1
    beside: Mapping[str, Contender] = field(default_factory=dict)
    """Timed for reference."""

    bytes_read: float = 0
    flops: float = 0
    least_share: float = 0
    """The target for the machine's limit over gramian's time."""

    @property
    def contenders(self) -> dict[str, Contender]:
        return {**self.ours, **self.peers, **self.beside}


def calling(work: Callable[[Any], object]) -> Contender:
    """A contender that has nothing to prepare."""
    return lambda data: lambda: work(data)


def count_name(count: int) -> str:
    for unit, suffix in ((10**6, "M"), (1000, "k")):
        if count >= unit and count % unit == 0:
            return f"{count // unit}{suffix}"
    return f"{count:,}"


def shape_name(rows: int, columns: int) -> str:
    return f"{count_name(rows)} x {columns}"
