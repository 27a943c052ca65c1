from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from gramian.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def fails(self, status, words):
        assert self.status == status, self.err
        assert self.err.startswith("gramian: error: ")
        assert self.err.count("\n") == 1
        assert words in self.err


@pytest.fixture
def stores(tmp_path, monkeypatch):
    """A table, which is also stores.csv in the working folder."""
    rng = np.random.default_rng(1)
    n = 120
    table = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "g": rng.choice(["1", "2", "x", "y", "z"], n),
            "firm": rng.integers(0, 9, n),
            "year": rng.integers(2020, 2026, n),
            "w": rng.integers(1, 4, n),
        }
    )
    table["y"] = table.x + table.firm / 3 + rng.normal(size=n)
    table.loc[4, "x"] = np.nan
    monkeypatch.chdir(tmp_path)
    table.to_csv("stores.csv", index=False)
    return table


@pytest.fixture
def gramian(stores, capsys):
    """Runs the command in this process."""
    return lambda *words: Outcome(main(words), *capsys.readouterr())
