"""The values of Hive's `key=value` folders, which a path holds only as text."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = rf"{_DATE}[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"
# How writers spell each type. A leading zero marks a code, and so does an ID that float64 rounds.
_SPELLINGS = (
    (r"-?(0|[1-9]\d*)", pa.int64()),
    (r"-?(0|[1-9]\d{0,14})(\.\d+([eE][-+]?\d+)?|e[-+]\d+)?", pa.float64()),
    (r"true|false|True|False", pa.bool_()),
    (_DATE, pa.date32()),
    (_TIME, pa.timestamp("us")),
    (_TIME, pa.timestamp("ns")),
    (rf"{_TIME}(Z|[-+]\d\d(:?\d\d)?)", pa.timestamp("us", "UTC")),
    (rf"{_TIME}(Z|[-+]\d\d(:?\d\d)?)", pa.timestamp("ns", "UTC")),
)


def typed_partitions(
    partitions: Sequence[Mapping[str, str]], text_keys: Collection[str]
) -> list[dict[str, Any]]:
    """Each file's values as Arrow scalars, in one type for each key. `text_keys` stay text."""
    scalars = {}
    for key in {key for partition in partitions for key in partition}:
        texts = sorted({each[key] for each in partitions if key in each} - {_HIVE_NULL})
        values = pa.array(texts, pa.string()) if key in text_keys else _parsed(texts)
        scalars[key] = dict(zip(texts, values, strict=True))
        scalars[key][_HIVE_NULL] = pa.scalar(None, values.type)
    return [{key: scalars[key][text] for key, text in each.items()} for each in partitions]


def _parsed(texts: list[str]) -> Any:
    """In the first type that holds every value, and keeps them apart: 1.1 is not version 1.10."""
    strings = pa.array(texts, pa.string())
    for spelling, dtype in _SPELLINGS:
        if all(re.fullmatch(spelling, text, re.ASCII) for text in texts):
            try:
                values = strings.cast(dtype)
            except pa.ArrowInvalid:  # Out of range, or no such date.
                continue
            if len(values.unique()) == len(texts):
                return values
    return strings
