import contextlib
import functools

import pytest

from export.engines import NAMES, started


@pytest.fixture(scope="session")
def engines():
    """Gives an engine by its name, and starts it on first use."""
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(started(name)))


@pytest.fixture(params=NAMES)
def engine(request, engines):
    return engines(request.param)
