"""Times every contender in every race. `conftest.py` chooses the races and prints the table."""

import time
from functools import lru_cache

from limits import measure_limits
from race import Prepared, SelfTimed
from scoreboard import Outcome

# The last contender's threads may still be spinning.
SETTLING_SECONDS = 0.2


@lru_cache(1)
def data_of(make_data):
    return make_data()


def test_speed(request, results, family, race, contender):
    job = race.contenders[contender](data_of(race.make_data))
    outcome = results.setdefault(family, {}).setdefault(race.name, Outcome(race))
    if isinstance(job, SelfTimed):
        outcome.seconds[contender] = job.seconds()
        return
    allowed = request.config.getoption("seconds")
    call, arguments = job if isinstance(job, Prepared) else (job, tuple)
    time.sleep(SETTLING_SECONDS)
    for _ in range(2):
        start = time.perf_counter()
        call(*arguments())
        seconds = time.perf_counter() - start
        if seconds > allowed:
            break
    rounds = min(max(int(allowed / seconds), 1 if seconds > allowed else 5), 2000)
    benchmark = request.getfixturevalue("benchmark")
    benchmark.group = race.name
    benchmark.pedantic(call, setup=lambda: (arguments(), {}), rounds=rounds)
    outcome.seconds[contender] = benchmark.stats["min"]
    if race.least_share and contender in race.ours:
        outcome.limits[contender] = measure_limits()
