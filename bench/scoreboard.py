"""Each race's ratio to its fastest peer and its share of the machine's limit, as Markdown."""

import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from limits import Limits, measure_limits
from race import Race

Times = Mapping[str, float]


@dataclass
class Outcome:
    race: Race
    seconds: dict[str, float] = field(default_factory=dict)
    limits: dict[str, Limits] = field(default_factory=dict)
    """Measured beside a contender that is judged by them: a shared machine's bandwidth drifts."""


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def best_by_peer(seconds: Times, names: Iterable[str]) -> dict[str, float]:
    best: dict[str, float] = {}
    for name in sorted((name for name in names if name in seconds), key=seconds.__getitem__):
        best.setdefault(name.split(",")[0], seconds[name])
    return best


def target_of(race: Race, ratio: float, share: float) -> str:
    target = f"{race.target:.3g}{' (missed)' if ratio < race.target else ''}"
    if race.least_share:
        target += f", {race.least_share:.0%}{' (missed)' if share < race.least_share else ''}"
    return target


def scoreboard(results: Mapping[str, Mapping[str, Outcome]]) -> Iterator[str]:
    bandwidth, peak = limits = measure_limits()
    yield f"\nThis machine reads {bandwidth / 1e9:.0f} GB/s and does {peak / 1e9:.0f} GFLOP/s."
    yield "Best times, in ms. The ratio is the first peer's time over gramian's."
    for family, races in results.items():
        yield f"\n## {family}\n"
        yield (
            "| Work | Input | gramian | Of the limit | Ratio | Target | Peers |\n"
            + "|---" * 7
            + "|"
        )
        ratios = []
        for outcome in races.values():
            race, seconds = outcome.race, outcome.seconds
            peers = best_by_peer(seconds, race.peers)
            others = peers | best_by_peer(seconds, race.beside)
            listed = ", ".join(f"{name} {milliseconds(time)}" for name, time in others.items())
            for name in (name for name in race.ours if name in seconds):
                ratio = min(peers.values(), default=float("nan")) / seconds[name]
                limit = outcome.limits.get(name, limits).least_seconds(race)
                share = limit / seconds[name]
                cells = [race.name, name, milliseconds(seconds[name])]
                cells += [f"{share:.0%}" if limit else "", f"{ratio:.3g}"]
                yield f"| {' | '.join([*cells, target_of(race, ratio, share), listed])} |"
                ratios.append(ratio)
                listed = ""
        if ratios:
            mean = statistics.geometric_mean(ratios)
            yield f"\n{len(ratios)} ratios: geometric mean {mean:.3g}, least {min(ratios):.3g}."
