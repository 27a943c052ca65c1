"""Runs an example, and compares its results with the published figures."""

import contextlib
import io
import runpy
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="The examples' CSV files are not in ../shared/data."
)


def run(name, folder, arguments=(DATA,)):
    """The script's variables, with its `output` and the `pictures` that it saved in `folder`."""
    script = str(ROOT / "examples" / f"{name}.py")
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()) as output,
        mock.patch("sys.argv", [script, *map(str, arguments)]),
    ):
        variables = runpy.run_path(script, run_name="__main__")
    pictures = {path.name for path in folder.iterdir() if path.read_bytes().startswith(b"\x89PNG")}
    return SimpleNamespace(**variables, output=output.getvalue(), pictures=pictures)


def published(values, figures):
    """Asserts that the values give every digit of the figures, which are separated by spaces."""
    __tracebackhide__ = True
    expected = [Decimal(figure) for figure in figures.split()]
    pairs = zip(np.ravel(values).tolist(), expected, strict=True)
    assert [Decimal(value).quantize(figure) for value, figure in pairs] == expected
