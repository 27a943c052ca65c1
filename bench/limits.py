"""What the machine can do, on the cores and with the vectors that gramian is allowed."""

import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from race import Race

_FOLDER = TemporaryDirectory()


class Limits(NamedTuple):
    bytes_per_second: float
    flops_per_second: float

    def least_seconds(self, race: Race) -> float:
        return max(race.bytes_read / self.bytes_per_second, race.flops / self.flops_per_second)


@cache
def _program() -> Path:
    held = os.environ.get("GRAMIAN_ISA") == "avx2"
    flags = ["-std=c++20", "-O2", "-ffp-contract=fast", "-pthread"]
    flags += ["-mavx2", "-mfma"] if held else ["-march=native"]
    source, program = Path(__file__).with_name("limits.cpp"), Path(_FOLDER.name, "limits")
    subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
    return program


def measure_limits() -> Limits:
    return Limits(*(1e9 * float(word) for word in subprocess.check_output([_program()]).split()))
