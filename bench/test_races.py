"""Times every contender in every race. `conftest.py` prints the table."""

import time
from functools import lru_cache
from importlib import import_module
from pathlib import Path

import pytest

from race import Prepared, SelfTimed

RACES = {
    race.name: race
    for path in sorted(Path(__file__).parent.glob("*_races.py"))
    if not path.name.startswith("test_")
    for race in import_module(path.stem).RACES
}

SECONDS_EACH = 1.0

# The last contender's threads may still be spinning.
SETTLING_SECONDS = 0.3


@lru_cache(1)
def data_of(race_name):
    return RACES[race_name].make_data()


@pytest.mark.parametrize(
    ("race_name", "contender"),
    [(name, contender) for name, race in RACES.items() for contender in race.contenders],
)
def test_speed(request, results, race_name, contender):
    race = RACES[race_name]
    job = race.contenders[contender](data_of(race_name))
    times = results.setdefault(race_name, (race, {}))[1]
    if isinstance(job, SelfTimed):
        times[contender] = job.seconds()
        return
    benchmark = request.getfixturevalue("benchmark")
    call, arguments = job if isinstance(job, Prepared) else (job, tuple)
    time.sleep(SETTLING_SECONDS)
    for _ in range(2):
        start = time.perf_counter()
        call(*arguments())
        seconds = time.perf_counter() - start
        if seconds > SECONDS_EACH:
            break
    rounds = min(max(int(SECONDS_EACH / seconds), 1 if seconds > SECONDS_EACH else 7), 2000)
    benchmark.group = race_name
    benchmark.pedantic(call, setup=lambda: (arguments(), {}), rounds=rounds)
    times[contender] = benchmark.stats["min"]
