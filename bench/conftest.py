"""Prints each race's ratio to its fastest peer, beside the machine's limits."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

RESULTS = pytest.StashKey()


@pytest.fixture
def results(request):
    return request.config.stash.setdefault(RESULTS, {})


def machine_limits():
    """Bytes and flops per second."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "limits")
        flags = ["-std=c++20", "-O2", "-march=native", "-ffp-contract=fast", "-pthread"]
        source = Path(__file__).with_name("limits.cpp")
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
        return [1e9 * float(word) for word in subprocess.check_output([program]).split()]


def milliseconds(seconds):
    return f"{1e3 * seconds:.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def best_by_peer(seconds, names):
    best = {}
    for name in sorted((name for name in names if name in seconds), key=seconds.get):
        best.setdefault(name.split(",")[0], seconds[name])
    return best


def pytest_terminal_summary(terminalreporter, config):
    if RESULTS not in config.stash:
        return
    bandwidth, peak = machine_limits()
    write = terminalreporter.write_line
    write(f"\nThis machine reads {bandwidth / 1e9:.0f} GB/s and does {peak / 1e9:.0f} GFLOP/s.")
    write("Best times, in ms. The ratio is the first peer's time over gramian's.\n")
    write("| Work | Input | gramian | Limit | Ratio | Target | Peers |\n" + "|---" * 7 + "|")
    for race, seconds in config.stash[RESULTS].values():
        peers = best_by_peer(seconds, race.peers)
        others = peers | best_by_peer(seconds, race.beside)
        listed = ", ".join(f"{name} {milliseconds(time)}" for name, time in others.items())
        limit = max(race.bytes_read / bandwidth, race.flops / peak)
        for name in (name for name in race.ours if name in seconds):
            ratio = min(peers.values(), default=float("nan")) / seconds[name]
            cells = [race.name, name, milliseconds(seconds[name])]
            cells += [milliseconds(limit) if limit else "", f"{ratio:.3g}"]
            cells += [f"{race.target:.3g}{' (missed)' if ratio < race.target else ''}", listed]
            write(f"| {' | '.join(cells)} |")
            listed = ""
