"""What only a whole process shows."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

import gramian as gm

COMMAND = [sys.executable, "-m", "gramian"]


def test_it_fits_standard_input_without_the_heavy_libraries(stores):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "fit", "y ~ x + g", "-"],
        input=Path("stores.csv").read_text(),
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == f"{gm.lm('y ~ x + g', stores).summary()}\n"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "scipy" in imported
    assert not imported & {"pandas", "matplotlib", "scipy.stats", "tqdm"}


@pytest.fixture
def predicting(stores):
    """A process that is held up by the pipe that it writes to."""
    gm.lm("y ~ x", stores).save("m.json")
    Path("new.csv").write_text("x\n" + "1.5\n" * 300_000)
    words = [*COMMAND, "predict", "m.json", "new.csv"]
    with subprocess.Popen(words, stdout=PIPE, stderr=PIPE, preexec_fn=heed_interrupts) as process:
        assert process.stdout.readline() == b'"fit"\n'
        yield process


def heed_interrupts():
    """A shell's background jobs ignore them."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_closed_pipe(predicting):
    predicting.stdout.close()
    assert predicting.stderr.read().count(b"\n") == 1
    assert predicting.wait() == 141


@pytest.mark.parametrize(
    ("sent", "word"), [(signal.SIGINT, "Interrupted"), (signal.SIGTERM, "Terminated")]
)
def test_a_signal(predicting, sent, word):
    predicting.send_signal(sent)
    assert predicting.communicate()[1].decode() == f"gramian: error: {word}.\n"
    assert predicting.returncode == 128 + sent


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk(stores):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "fit", "y ~ x", "stores.csv"], stdout=full, stderr=PIPE)
    assert (done.returncode, done.stderr) == (1, b"gramian: error: No space left on device.\n")
