"""Known levels, to be found in one table after another."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.arrays import Codes
from gramian.data.frame import Level
from gramian.data.levels import MISSING, recode
from gramian.data.table import Table

if TYPE_CHECKING:
    import pandas as pd

# Up to here it costs less to find a table's own levels first, and to look up only those.
_FEW_LEVELS = 4096


class LevelIndex:
    def __init__(self, levels: Sequence[Level]) -> None:
        self.levels = levels

    def __reduce__(self) -> tuple[Any, ...]:
        return LevelIndex, (self.levels,)

    def places(self, levels: Sequence[Level], otherwise: int) -> list[int]:
        return list(map(self._places.get, levels, repeat(otherwise)))

    def codes(self, name: str, table: Table) -> Codes:
        """For each row, the place of its level in that column; negative if it has none."""
        if (codes := self.codes_of_numbers(name, table)) is not None:
            return codes
        own, levels, _ = table.categories(name)
        return recode(own, self.places(levels, MISSING))

    def codes_of_numbers(self, name: str, table: Table) -> Codes | None:
        """The same for many numeric IDs, with no Python object for each; None if any is unknown."""
        is_plain = table.kind(name) == "number" and table.storage(name) is np.float64
        if name in table.coded or not is_plain or self._numbers is None:
            return None
        exact = table.exact(name)
        values: Any = exact.values if exact else table.numbers(name, 0, table.rows)
        missing = exact.missing if exact else np.isnan(values)
        codes = self._numbers.get_indexer(values).astype(np.int32)
        if missing is None:
            return None if (codes < 0).any() else codes
        return None if ((codes < 0) & ~missing).any() else np.where(missing, MISSING, codes)

    @cached_property
    def _places(self) -> dict[Level, int]:
        return {level: place for place, level in enumerate(self.levels)}

    @cached_property
    def _numbers(self) -> pd.Index[Any] | None:
        import pandas as pd

        if len(self.levels) <= _FEW_LEVELS or not set(map(type, self.levels)) <= {int, float}:
            return None
        numbers = np.array(self.levels)
        # Beside a float, larger IDs may run together.
        return pd.Index(numbers) if np.abs(numbers).max() < 2**53 else None
