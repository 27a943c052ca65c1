"""Codes for the text in NumPy arrays.

Hashing text is slow. So rows are first deduplicated by address or by raw bytes, and only the
strings that remain are hashed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Codes, Mask
from gramian.data.frame import Categories
from gramian.data.levels import MISSING, recode, row_of_each

type _Deduplicated = tuple[Codes | None, NDArray[Any]]
"""`(places, values)`, where row i holds `values[places[i]]`. With None, it holds `values[i]`."""

# Enough to see whether a few hundred objects are repeated, in a tenth of a millisecond.
_SAMPLE_ROWS = 2048
# Cells are hashed and compared in blocks that a core's cache holds.
_BLOCK_BYTES = 1 << 17


def text_categories(text: Any, places: Codes | None = None) -> Categories:
    """The categories of an object or pandas array of strings, or of `text[places]` if given."""
    import pandas as pd

    codes, distinct = pd.factorize(text, size_hint=_SAMPLE_ROWS)
    if places is not None:
        codes = recode(places, codes)
    return Categories(codes, tuple(distinct.tolist()), ordered=False)


def fixed_width_categories(text: NDArray[Any], missing: Mask) -> Categories:
    """The categories of an array of type `U` or `S`."""
    if missing is not None:
        present = fixed_width_categories(text[~missing], None)
        codes = np.full(len(text), MISSING, np.int32)
        codes[~missing] = present.codes
        return present._replace(codes=codes)
    places, distinct = by_bytes(text)
    if distinct.dtype.kind == "S":
        distinct = np.char.decode(distinct, "utf-8", "backslashreplace")
    return text_categories(distinct.astype(object), places)


def by_identity(objects: NDArray[Any]) -> _Deduplicated:
    """Deduplicates objects by address, which is five times quicker to hash than a string.

    That pays only where equal strings are one object, as file readers make them.
    """
    if len(objects) < _SAMPLE_ROWS or len(set(map(id, objects[:_SAMPLE_ROWS]))) > _SAMPLE_ROWS / 2:
        return None, objects
    places, rows = _distinct(np.frombuffer(np.ascontiguousarray(objects), np.intp))
    return places, objects[rows]


def by_bytes(text: NDArray[Any]) -> _Deduplicated:
    """Deduplicates cells by a hash of their bytes, and gives up if two different cells collide."""
    if len(text) < _SAMPLE_ROWS or not text.itemsize:
        return None, text
    words = _words(text)
    multipliers = _multipliers(words.shape[1])

    def hashed(rows: slice) -> NDArray[np.uint64]:
        return np.asarray(words[rows].astype(np.uint64) @ multipliers)

    # A `StringDType` cell holds a short string itself, but only the address of a long one.
    if len(set(hashed(slice(_SAMPLE_ROWS)).tolist())) == _SAMPLE_ROWS:
        return None, text
    step = _BLOCK_BYTES // text.itemsize + 1
    blocks = [slice(start, start + step) for start in range(0, len(text), step)]
    places, rows = _distinct(np.concatenate(list(map(hashed, blocks))))
    expected = words[rows]
    for block in blocks:
        if not np.array_equal(expected.take(places[block], axis=0), words[block]):
            return None, text
    return places, text[rows]


def _distinct(keys: NDArray[Any]) -> tuple[Codes, NDArray[np.intp]]:
    """Each row's place among the distinct keys, and a row that has each."""
    import pandas as pd

    places, distinct = pd.factorize(keys, size_hint=_SAMPLE_ROWS)
    return places, row_of_each(places, len(distinct))


def _words(text: NDArray[Any]) -> NDArray[Any]:
    stored = text.tobytes() if text.dtype.kind == "T" else np.ascontiguousarray(text).data
    word = np.uint8 if text.itemsize % 4 else np.uint32
    return np.frombuffer(stored, word).reshape(len(text), -1)


def _multipliers(count: int) -> NDArray[np.uint64]:
    return np.random.PCG64(0).random_raw(count) | np.uint64(1)
