"""Chooses the races: the headline ones, or with `--seed` a sweep."""

import pkgutil
from importlib import import_module

import pytest

from scoreboard import scoreboard
from sweep import Draw

RESULTS = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, help="sweep shapes drawn from this seed")
    parser.addoption("--seconds", type=float, default=1.0, help="to time each contender for")


def families(seed):
    package = import_module("headline" if seed is None else "sweep")
    for _, family, _ in pkgutil.iter_modules(package.__path__):
        module = import_module(f"{package.__name__}.{family}")
        yield family, module.RACES if seed is None else module.races(Draw(seed, family))


def pytest_generate_tests(metafunc):
    metafunc.parametrize(
        ("family", "race", "contender"),
        [
            pytest.param(family, race, contender, id=f"{family}_family-{race.name}-{contender}")
            for family, races in families(metafunc.config.getoption("seed"))
            for race in races
            # A peer may not be installed.
            if race.peers
            for contender in race.contenders
        ],
    )


@pytest.fixture
def results(request):
    return request.config.stash.setdefault(RESULTS, {})


def pytest_terminal_summary(terminalreporter, config):
    if RESULTS in config.stash:
        for line in scoreboard(config.stash[RESULTS]):
            terminalreporter.write_line(line)
