"""Races whose shapes are drawn from a seed. Each module has a generator, `races(draw)`."""

import math
import random
from collections.abc import Iterator, Sequence


class Draw:
    """Sizes are uniform in their logarithms, and so are seldom round."""

    def __init__(self, seed: int, family: str) -> None:
        self._random = random.Random(f"{family} {seed}")

    def size(self, least: float, most: float) -> int:
        return int(math.exp(self._random.uniform(math.log(least), math.log(most + 1))))

    def spread(self, least: float, most: float, count: int) -> Iterator[int]:
        """One size from each of `count` parts of the range, in a random order."""
        edges = [least * (most / least) ** (part / count) for part in range(count + 1)]
        for part in self._random.sample(range(count), count):
            yield self.size(edges[part], max(edges[part + 1] - 1, edges[part]))

    def small_and_large(self, most_columns: int = 40, cells: float = 6e6) -> list[tuple[int, int]]:
        few, many = self.size(2, min(most_columns, 8)), self.size(2, most_columns)
        return [(self.size(60, 3000), few), (self.size(cells / 3, cells) // (many + 1), many)]

    def one_of(self, choices: Sequence[str]) -> str:
        return self._random.choice(choices)

    def order(self) -> str:
        return self.one_of("CF")

    def seed(self) -> int:
        return self._random.getrandbits(32)
