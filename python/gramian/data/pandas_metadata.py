"""What pandas records in an Arrow schema, and so in a Parquet file, about the table it wrote."""

import json
from functools import lru_cache
from typing import Any, NamedTuple


class PandasMetadata(NamedTuple):
    """The names of the columns that had each role or type in pandas."""

    index_levels: frozenset[str]
    categorical: frozenset[str]
    text: frozenset[str]


def pandas_metadata(schema: Any) -> PandasMetadata:
    return _parsed((schema.metadata or {}).get(b"pandas", b"{}"))


# Every batch of a file repeats the JSON, which for a wide table takes milliseconds to parse.
@lru_cache(4)
def _parsed(stored: bytes) -> PandasMetadata:
    record = json.loads(stored)
    categorical, text = set(), set()
    for column in record.get("columns", ()):
        name = column.get("field_name", column["name"])
        if column["pandas_type"] == "categorical":
            categorical.add(name)
        elif column["pandas_type"] == "unicode" or column["numpy_type"] in ("str", "string"):
            text.add(name)
    # A RangeIndex has no column, and is listed as a dict.
    index = (level for level in record.get("index_columns", ()) if isinstance(level, str))
    return PandasMetadata(frozenset(index), frozenset(categorical), frozenset(text))
