"""Whole processes: the import, and the command line."""

import compileall
from pathlib import Path

from pyarrow.csv import CSVWriter

import gramian as gm
from peers.files import STATSMODELS_SCRIPT, python_process
from problems import File, Problem
from race import Race

FORMULA = "y ~ x1 + x2 + x3 + group"

# An installed package has its bytecode, as the peers do. A checkout may not.
compileall.compile_dir(Path(gm.__file__).parent, quiet=1)

RACES = [
    Race(
        "import gramian, whole process",
        lambda: None,
        {"": python_process("-c", "import gramian")},
        {"import numpy": python_process("-c", "import numpy")},
        1 / 1.5,
    ),
    Race(
        "gramian fit, whole process, 400 rows",
        lambda: File(
            "rows.csv", CSVWriter, [Problem(400, 9).with_factor("group", 3, "text").frame]
        ),
        {"CSV": python_process("-m", "gramian", "fit", FORMULA)},
        {"statsmodels": python_process("-c", STATSMODELS_SCRIPT, FORMULA)},
        2,
    ),
]
