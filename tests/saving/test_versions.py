"""Every release must open the files in fixtures/saved. Never write them again: add others."""

import dataclasses
import json
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from gramian.formula import expressions as ex
from gramian.formula import operations
from gramian.formula.terms import ModelTerms, Part, Term
from gramian.formula.variables import Basis, Variable
from gramian.model.array_specification import ArraySpecification
from gramian.saving import variable_schema as schema
from gramian.saving.codecs import ListOf, NamedArrays, Nullable, OneOf, Plain, Record
from gramian.saving.formula_outline import FormulaOutline, PartOutline, TermOutline
from gramian.saving.model_file import VERSION
from gramian.saving.model_schema import MODEL
from saving.specimens import derived_numbers, stored_numbers

FOLDERS = {
    version: Path(__file__).parents[1] / "fixtures" / "saved" / f"v{version}"
    for version in range(1, VERSION + 1)
}
EXPECTED = {
    version: json.loads((folder / "expected.json").read_text())
    for version, folder in FOLDERS.items()
}


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize(("version", "name"), [(v, name) for v in EXPECTED for name in EXPECTED[v]])
def test_it_gives_what_the_fit_gave(version, name, is_saved_again, tmp_path):
    fit, expected = gm.load(FOLDERS[version] / f"{name}.model.json"), EXPECTED[version][name]
    if is_saved_again:
        fit.save(tmp_path / "model.json")
        fit = gm.load(tmp_path / "model.json")
    assert fit.coef.index.tolist() == expected["names"]
    for key, values in stored_numbers(fit).items():
        np.testing.assert_array_equal(values, np.array(expected[key], float), err_msg=key)
    # Other processors' kernels and mathematical libraries differ in the last bits.
    table = pd.read_csv(FOLDERS[version] / "table.csv")
    for key, values in derived_numbers(fit, table).items():
        np.testing.assert_allclose(values, np.array(expected[key], float), rtol=1e-10, err_msg=key)
    assert "Median" in str(fit.summary())


def children(codec):
    match codec:
        case Record():
            return [member.codec for member in codec.members.values()]
        case OneOf():
            return list(codec.records.values())
        case ListOf() | Nullable():
            return [codec.item]
    return []


def every_codec():
    found, waiting = {}, [MODEL]
    while waiting:
        if id(codec := waiting.pop()) not in found:
            found[id(codec)] = codec
            waiting += children(codec)
    return list(found.values())


def choices_used(codec, stored):
    match codec:
        case Record():
            yield codec.kind.__name__
            for key, member in codec.members.items():
                yield from choices_used(member.codec, (codec.in_version_1 | stored)[key])
        case OneOf():
            yield from choices_used(codec.records[stored["type"]], stored)
        case ListOf():
            for item in stored:
                yield from choices_used(codec.item, item)
        case Nullable() if stored is not None:
            yield from choices_used(codec.item, stored)
        case NamedArrays():
            yield from stored
        case Plain(allowed=tuple()):
            yield (codec.words, stored)


def test_the_fixtures_use_every_part_of_the_schema():
    offered = set()
    for codec in every_codec():
        match codec:
            case Record():
                offered.add(codec.kind.__name__)
            case NamedArrays():
                offered.update(codec.names)
            case Plain(allowed=tuple()):
                offered.update((codec.words, choice) for choice in codec.allowed)
    models = [
        json.loads(path.read_text())["model"] for path in FOLDERS[VERSION].glob("*.model.json")
    ]
    assert offered == {choice for model in models for choice in choices_used(MODEL, model)}


def fields_of(kind):
    return set(getattr(kind, "_fields", None) or (f.name for f in dataclasses.fields(kind)))


@pytest.mark.parametrize(
    ("union", "codec"),
    [
        (ex.Numeric, schema.NUMERIC),
        (ex.Categorical, schema.CATEGORICAL),
        (Basis, schema.BASIS),
        (Variable, schema.VARIABLE),
    ],
)
def test_the_format_knows_every_kind_of_expression(union, codec):
    assert set(get_args(union.__value__)) == {record.kind for record in codec.records.values()}


def test_the_format_knows_every_operation():
    assert set(operations.UNARY) == set(schema.UNARY_OPERATIONS)
    assert set(operations.BINARY) == set(schema.BINARY_OPERATIONS)


def test_the_format_knows_every_field():
    always_empty = {ArraySpecification: {"offsets", "absorbed"}}
    for record in (codec for codec in every_codec() if isinstance(codec, Record)):
        saved = {member.attribute for member in record.members.values()}
        assert fields_of(record.kind) - saved == always_empty.get(record.kind, set()), record.kind
    assert fields_of(Part) == fields_of(PartOutline)
    assert fields_of(Term) == fields_of(TermOutline)
    # The terms give the predictors, and a single fit lists no responses.
    assert fields_of(ModelTerms) - fields_of(FormulaOutline) == {"predictors", "responses"}
