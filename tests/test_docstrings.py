"""The manual's API page is made of the docstrings."""

import inspect
import re
from functools import cached_property

import pytest

import gramian as gm
from gramian.inference.findings import Check
from gramian.inference.power_transform import BoxCox
from gramian.model.prediction import Score
from gramian.model.solver import Solver
from gramian.report.side_by_side import ModelTable
from gramian.sklearn import LinearRegression

RESULTS = [BoxCox, Check, ModelTable, Score, Solver]


def documented():
    for item in [*(getattr(gm, name) for name in gm.__all__), *RESULTS, LinearRegression]:
        yield pytest.param(item, id=item.__name__)
        for owner in getattr(item, "__mro__", ()):
            for name, member in vars(owner).items():
                is_code = isinstance(member, property | cached_property) or (
                    inspect.isfunction(member) and member.__module__.startswith("gramian")
                )
                if is_code and owner.__module__.startswith("gramian") and name[0] != "_":
                    yield pytest.param(member, id=f"{item.__name__}.{name}")


@pytest.mark.parametrize("item", list(documented()))
def test_it_is_described_with_each_of_its_options(item):
    assert item.__doc__
    if inspect.isfunction(item):
        names = [name for name in inspect.signature(item).parameters if name != "self"]
        section = inspect.getdoc(item).partition("Args:")[2].partition("\n\n")[0]
        described = re.findall(r"^    \*?(\w+):", section, re.MULTILINE)
        assert described == ([] if names == ["fit"] else names)
