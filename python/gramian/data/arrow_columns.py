"""pyarrow arrays."""

import math
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from gramian.arrays import Codes, Floats, Mask
from gramian.data.columns import (
    Column,
    FactorColumn,
    blank_column,
    float_type,
    from_arrow,
    unusable,
)
from gramian.data.decimals import decimal_column
from gramian.data.frame import Categories, Kind
from gramian.data.levels import MISSING, recode, sorted_codes
from gramian.data.periods import PERIOD_EXTENSION, period_column
from gramian.data.times import TICKS, Clock, require_finite, zone_name

_ENCODED_TEXT = b"gramian:encoded text"
"""Marks a field whose dictionary stands for plain text, and declares no categories."""


def field_column(values: Any, field: Any, *, categorical: bool) -> Column:
    """A table's column. `categorical` says that pandas wrote it from a categorical."""
    # Until pandas has registered its extension types, Arrow leaves them in a field's metadata.
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == PERIOD_EXTENSION.encode():
        ordinals = _integers(_chunked(values).cast(pa.int64()))
        return period_column(*ordinals, metadata[b"ARROW:extension:metadata"], field.name)
    if _ENCODED_TEXT in metadata:
        encode = partial(_categories, _chunked(values), ordered=False)
        return FactorColumn(len(values), encode, is_text=True)
    is_plain = (
        types.is_primitive(field.type) or types.is_decimal(field.type) or is_text_type(field.type)
    )
    if categorical and is_plain and not types.is_null(field.type):
        # Parquet gives back a dictionary only of text. Other categories lose their declared order.
        return arrow_column(values.dictionary_encode(), field.name)
    return arrow_column(values, field.name, declared_order=categorical)


def with_encoded_text(batch: Any, names: Collection[str]) -> Any:
    """A reader that has encoded these columns of text spares the fit from hashing them."""
    mark = {_ENCODED_TEXT: b""}
    fields = [own.with_metadata(mark) if own.name in names else own for own in batch.schema]
    return pa.RecordBatch.from_arrays(
        batch.columns, schema=pa.schema(fields, batch.schema.metadata)
    )


def with_plain_text(batch: Any) -> Any:
    for place, field in enumerate(batch.schema):
        if _ENCODED_TEXT in (field.metadata or ()):
            batch = batch.set_column(place, field.name, batch.column(place).dictionary_decode())
    return batch


def _chunked(values: Any) -> Any:
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def arrow_column(values: Any, name: str, *, declared_order: bool = False) -> Column:
    """`declared_order` says that a dictionary's order is meant, even if it is not marked so."""
    chunks = _chunked(values)
    dtype = chunks.type
    if types.is_floating(dtype):
        readable = chunks.cast(pa.float32()) if dtype.bit_width < 32 else chunks
        return from_arrow(readable, storage=float_type(dtype.byte_width))
    if types.is_integer(dtype):
        return from_arrow(chunks, integers=lambda: _integers(chunks))
    if types.is_boolean(dtype):
        return from_arrow(chunks, logical=True)
    if is_text_type(dtype):
        return FactorColumn(len(chunks), lambda: _text_categories(chunks), is_text=True)
    if types.is_dictionary(dtype) and not types.is_nested(dtype.value_type):
        # An unordered dictionary is only an encoding, in whatever order its values first came.
        ordered = declared_order or dtype.ordered
        held = dtype.value_type
        storage = float_type(held.byte_width) if types.is_floating(held) else np.float64
        encode = partial(_categories, chunks, ordered)
        return FactorColumn(len(chunks), encode, is_text=False, storage=storage)
    if types.is_temporal(dtype) and not types.is_interval(dtype):
        return _time_column(chunks, name)
    if isinstance(dtype, pa.ExtensionType) and dtype.extension_name == PERIOD_EXTENSION:
        ordinals = _integers(chunks.cast(pa.int64()))
        return period_column(*ordinals, dtype.__arrow_ext_serialize__(), name)
    if types.is_decimal(dtype):
        return decimal_column(_Decimals(chunks))
    if types.is_null(dtype):
        return blank_column(len(chunks))
    if types.is_run_end_encoded(dtype):
        from pyarrow import compute

        return arrow_column(compute.run_end_decode(chunks), name)
    raise unusable(name, f"{dtype} values")


def take_rows(values: Any, rows: NDArray[np.intp]) -> Any:
    """Rows of a table or an array. Arrow's `take` refuses the string views that polars exports."""
    if not hasattr(values, "schema"):
        if values.type != pa.string_view():
            return values.take(rows)
        return values.cast(pa.large_string()).take(rows).cast(values.type)
    columns = [take_rows(column, rows) for column in values.columns]
    return type(values).from_arrays(columns, schema=values.schema)


def is_text_type(dtype: Any) -> bool:
    return bool(types.is_string(dtype) or types.is_large_string(dtype) or dtype == pa.string_view())


def _integers(chunks: Any) -> tuple[Codes, Mask]:
    if not chunks.null_count:
        return chunks.to_numpy(), None
    return chunks.fill_null(0).to_numpy(), chunks.is_null().to_numpy()


def _time_column(chunks: Any, name: str) -> Column:
    dtype = chunks.type
    unit = "D" if types.is_date32(dtype) else "ms" if types.is_date64(dtype) else dtype.unit
    kind: Kind = "date" if types.is_date(dtype) or types.is_timestamp(dtype) else "duration"
    whole = pa.int32() if dtype.bit_width == 32 else pa.int64()
    if kind == "date":
        from pyarrow import compute

        require_finite(name, unit, compute.min_max(chunks.cast(whole)).as_py().values())
    ticks = from_arrow(chunks, integers=lambda: _integers(chunks.cast(whole)))
    return ticks.as_times(Clock(kind, zone_name(getattr(dtype, "tz", None))), TICKS[unit])


class _Decimals:
    """Implements `Decimals`."""

    def __init__(self, chunks: Any) -> None:
        self._chunks = chunks
        self.rows, self.scale = len(chunks), chunks.type.scale

    def unscaled(self, start: int, stop: int) -> tuple[NDArray[np.int64], Mask] | None:
        part = self._chunks[start:stop]
        size = part.type.byte_width
        word = np.dtype(f"<i{min(size, 8)}")
        pieces = [np.empty((0, size // word.itemsize), word)]
        for chunk in filter(len, part.chunks):
            cells = np.frombuffer(
                chunk.buffers()[1], np.uint8, len(chunk) * size, chunk.offset * size
            )
            pieces.append(cells.view(word).reshape(len(chunk), -1))
        words = np.concatenate(pieces)
        missing = part.is_null().to_numpy() if part.null_count else None
        if missing is not None:
            words[missing] = 0
        # In two's complement, the higher words of a small number only repeat its sign.
        if (words[:, 1:] != words[:, :1] >> 63).any():
            return None
        return words[:, 0].astype(np.int64), missing

    def parsed(self, start: int, stop: int) -> Floats:
        text = self._chunks[start:stop].cast(pa.large_string())
        return from_arrow(text.cast(pa.float64())).numbers(0, len(text))

    def encoded(self) -> tuple[Codes, list[str]]:
        return _encoded(self._chunks.cast(pa.large_string()))


def _text_categories(text: Any) -> Categories:
    codes, distinct = _encoded(text)
    return Categories(codes, tuple(distinct), ordered=False)


def _categories(chunks: Any, ordered: bool) -> Categories:
    codes, values = _unified(chunks)
    if types.is_floating(chunks.type.value_type) and any(map(math.isnan, values)):
        is_level = ~np.isnan(values)
        codes = recode(codes, np.where(is_level, is_level.cumsum() - 1, MISSING))
        values = [value for value in values if not math.isnan(value)]
    if is_text_type(chunks.type.value_type):
        return Categories(codes, tuple(values), ordered)
    if not ordered:
        codes, distinct = sorted_codes(codes, np.fromiter(values, object, len(values)))
        values = distinct.tolist()
    return Categories(codes, tuple(values))


def _unified(chunks: Any) -> tuple[Codes, list[Any]]:
    """Codes into one list of values. Arrow's own `unify_dictionaries` refuses a null value."""
    runs: list[tuple[Any, list[Any]]] = []
    for chunk in chunks.chunks:
        if not (runs and chunk.dictionary.equals(runs[-1][0])):
            runs.append((chunk.dictionary, []))
        runs[-1][1].append(chunk.indices)
    if len(runs) == 1 and not runs[0][0].null_count:
        values = runs[0][0].to_pylist()
        # A dictionary may hold a value twice, and then its codes cannot be used as they are.
        if len(set(values)) == len(values):
            return _codes(runs[0][1]), values
    targets, values = _encoded(pa.chunked_array([run[0] for run in runs], chunks.type.value_type))
    pieces = [_codes([])]
    for dictionary, indices in runs:
        pieces.append(recode(_codes(indices), targets[: len(dictionary)]))
        targets = targets[len(dictionary) :]
    return np.concatenate(pieces), values


def _encoded(chunks: Any) -> tuple[Codes, list[Any]]:
    """Codes into the distinct values, in the order that they first come."""
    encoded = chunks.dictionary_encode().chunks
    values = encoded[-1].dictionary.to_pylist() if encoded else []
    return _codes([chunk.indices for chunk in encoded]), values


def _codes(indices: list[Any]) -> Codes:
    if not indices:
        return np.empty(0, np.int8)
    joined = indices[0] if len(indices) == 1 else pa.concat_arrays(indices)
    if joined.null_count or joined.type == pa.uint64():
        joined = joined.cast(pa.int32()).fill_null(MISSING)
    # Arrow's own conversion imports pandas, which would be a third of the command line's time.
    stop = joined.offset + len(joined)
    return np.frombuffer(joined.buffers()[1] or b"", str(joined.type), stop)[joined.offset :]
