"""The data that the races fit."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

LIBRARIES: dict[str, Callable[[pd.DataFrame], Any]] = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "Arrow": pa.Table.from_pandas,
}


class Problem:
    """Columns with non-zero means, correlated at 0.5, and every third slope null."""

    def __init__(self, rows: int, columns: int, seed: int = 0) -> None:
        self.rng = np.random.default_rng(seed)
        self.X = self.rng.standard_normal((rows, columns))
        self.X += self.rng.standard_normal((rows, 1))
        self.X += self.rng.uniform(-10, 10, columns)
        self.respond(noise=np.sqrt(columns))
        self.extras: dict[str, Any] = {}
        """Columns of the frame that are not in X."""

    def respond(self, noise: float) -> None:
        rows, columns = self.X.shape
        slopes = self.rng.standard_normal(columns) * (np.arange(columns) % 3 != 2)
        self.y = 3 + self.X @ slopes + noise * self.rng.standard_normal(rows)

    def with_factor(self, name: str, levels: int, kind: str = "category") -> Problem:
        """`kind` is "category", "text" or "codes"."""
        codes = self.rng.integers(levels, size=len(self.y))
        labels = pd.Categorical.from_codes(codes, [f"{name}{i:03}" for i in range(levels)])
        self.extras[name] = (
            codes
            if kind == "codes"
            else pd.Series(labels).astype(str)
            if kind == "text"
            else labels
        )
        self.y += self.rng.standard_normal(levels)[codes]
        return self

    def with_responses(self, count: int) -> Problem:
        self.y = self.X @ self.rng.standard_normal((self.X.shape[1], count))
        self.y += 4 * self.rng.standard_normal(self.y.shape)
        return self

    @cached_property
    def names(self) -> list[str]:
        return [f"x{j + 1}" for j in range(self.X.shape[1])]

    @cached_property
    def formula(self) -> str:
        return f"y ~ {' + '.join(self.names)}"

    @cached_property
    def frame(self) -> pd.DataFrame:
        predictors = dict(zip(self.names, np.ascontiguousarray(self.X.T), strict=True))
        return pd.DataFrame(predictors | self.extras | {"y": self.y})

    @cached_property
    def with_ones(self) -> Any:
        return np.column_stack([np.ones(len(self.X)), self.X])

    @cached_property
    def _with_ones_by_columns(self) -> Any:
        return np.asfortranarray(self.with_ones)

    def with_ones_in(self, order: str) -> Any:
        return self.with_ones if order == "C" else self._with_ones_by_columns


class File:
    """Tables written one after another. It is deleted with this object."""

    def __init__(self, name: str, writer: Any, tables: Any) -> None:
        self._folder = TemporaryDirectory()
        self.path = str(Path(self._folder.name, name))
        first = next(tables := map(pa.table, tables))
        with writer(self.path, first.schema) as file:
            file.write_table(first)
            for table in tables:
                file.write_table(table)
