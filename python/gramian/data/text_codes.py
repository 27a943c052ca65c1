"""Codes for the text in NumPy arrays.

Hashing text is slow, so rows that are plainly alike are first stood for by one of them.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Codes, Mask
from gramian.data.frame import Categories
from gramian.data.levels import MISSING, recode, row_of_each

_Shared: TypeAlias = tuple[Codes | None, NDArray[Any]]
"""Each row's place among the values that stand for all, and those; or None and every value."""

# Enough to see whether a few hundred objects are repeated, in a tenth of a millisecond.
_SAMPLE_ROWS = 2048
# Cells are hashed and compared in blocks that a core's cache holds.
_BLOCK_BYTES = 1 << 17


def text_categories(text: Any, places: Codes | None = None) -> Categories:
    """Of an object array or a pandas array of strings; or of `text[places]`."""
    import pandas as pd

    codes, distinct = pd.factorize(text, size_hint=_SAMPLE_ROWS)
    if places is not None:
        codes = recode(places, codes)
    return Categories(codes, tuple(distinct.tolist()), ordered=False)


def fixed_width_categories(text: NDArray[Any], missing: Mask) -> Categories:
    """Of an array of type `U` or `S`."""
    if missing is not None:
        present = fixed_width_categories(text[~missing], None)
        codes = np.full(len(text), MISSING, np.int32)
        codes[~missing] = present.codes
        return present._replace(codes=codes)
    places, shared = _by_bytes(text)
    if shared.dtype.kind == "S":
        shared = np.char.decode(shared, "utf-8", "backslashreplace")
    return text_categories(shared.astype(object), places)


def by_identity(objects: NDArray[Any]) -> _Shared:
    """File readers make each string once, and an address is five times quicker to hash."""
    if len(objects) < _SAMPLE_ROWS or len(set(map(id, objects[:_SAMPLE_ROWS]))) > _SAMPLE_ROWS / 2:
        return None, objects
    return _by_key(objects, np.frombuffer(np.ascontiguousarray(objects), np.intp))


def _by_key(values: NDArray[Any], keys: NDArray[Any]) -> tuple[Codes, NDArray[Any]]:
    import pandas as pd

    places, distinct = pd.factorize(keys, size_hint=_SAMPLE_ROWS)
    return places, values[row_of_each(places, len(distinct))]


def _by_bytes(text: NDArray[Any]) -> _Shared:
    """By a hash of each cell, which is then checked against every byte."""
    if len(text) < _SAMPLE_ROWS or not text.itemsize:
        return None, text
    text = np.ascontiguousarray(text)
    words = _words(text)
    step = _BLOCK_BYTES // text.itemsize + 1
    blocks = [slice(start, start + step) for start in range(0, len(text), step)]
    multipliers = _multipliers(words.shape[1])
    hashes = np.concatenate([words[block].astype(np.uint64) @ multipliers for block in blocks])
    places, shared = _by_key(text, hashes)
    for block in blocks:
        if not np.array_equal(_words(shared.take(places[block])), words[block]):
            return None, text
    return places, shared


def _words(text: NDArray[Any]) -> NDArray[np.unsignedinteger]:
    return text.view(np.uint8 if text.itemsize % 4 else np.uint32).reshape(len(text), -1)


def _multipliers(count: int) -> NDArray[np.uint64]:
    return np.random.PCG64(0).random_raw(count) | np.uint64(1)
