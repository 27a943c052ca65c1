"""Each race's ratio to its fastest peer and its share of the machine's limit, as Markdown."""

import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from race import Race

Times = Mapping[str, float]


def machine_limits() -> list[float]:
    """Bytes and flops per second, on the cores and with the vectors that gramian is allowed."""
    held = os.environ.get("GRAMIAN_ISA") == "avx2"
    flags = ["-std=c++20", "-O2", "-ffp-contract=fast", "-pthread"]
    flags += ["-mavx2", "-mfma"] if held else ["-march=native"]
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("limits.cpp"), Path(folder, "limits")
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
        return [1e9 * float(word) for word in subprocess.check_output([program]).split()]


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


def scoreboard(results: Mapping[str, Mapping[str, tuple[Race, Times]]]) -> Iterator[str]:
    bandwidth, peak = machine_limits()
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
        for race, seconds in races.values():
            peers = best_by_peer(seconds, race.peers)
            others = peers | best_by_peer(seconds, race.beside)
            listed = ", ".join(f"{name} {milliseconds(time)}" for name, time in others.items())
            limit = max(race.bytes_read / bandwidth, race.flops / peak)
            for name in (name for name in race.ours if name in seconds):
                ratio = min(peers.values(), default=float("nan")) / seconds[name]
                share = limit / seconds[name]
                cells = [race.name, name, milliseconds(seconds[name])]
                cells += [f"{share:.0%}" if limit else "", f"{ratio:.3g}"]
                yield f"| {' | '.join([*cells, target_of(race, ratio, share), listed])} |"
                ratios.append(ratio)
                listed = ""
        if ratios:
            mean = statistics.geometric_mean(ratios)
            yield f"\n{len(ratios)} ratios: geometric mean {mean:.3g}, least {min(ratios):.3g}."
