import subprocess
import sys
import textwrap

import pytest

from gramian import _core


@pytest.fixture(params=_core.supported_isas())
def isa(request, monkeypatch):
    """Runs the test once on each kernel set that this CPU has."""
    monkeypatch.setenv("GRAMIAN_ISA", request.param)
    return request.param


@pytest.fixture(params=["auto", "cholesky", "precise", "qr"])
def method(request):
    return request.param


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, for its output. The time limit only catches a hang."""

    def run(script, *arguments):
        source = "import numpy as np\nimport gramian as gm\n" + textwrap.dedent(script)
        command = [sys.executable, "-c", source, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
