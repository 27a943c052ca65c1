"""A counter for long searches, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A shorter search shows nothing.
_DELAY_SECONDS = 1.0


@contextmanager
def progress(title: str, unit: str) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with the count so far."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, unit=f" {unit}", delay=_DELAY_SECONDS, leave=False) as bar:
        yield lambda count: bar.update(count - bar.n)
