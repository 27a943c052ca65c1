import math
import pickle

import pytest

from gramian import _core
from model.r_fits import CASES, every_case

PLAIN = CASES["plain"]


def test_solver_says_what_ran(method, isa):
    solver = PLAIN.fit(method=method).solver
    ran = "precise" if method == "auto" else method
    assert (solver.method, solver.isa, solver.threads) == (ran, isa, 1)
    assert math.isnan(solver.estimated_error) == (method != "cholesky")


@every_case
def test_condition_is_that_of_the_standardised_kept_columns(case):
    case.check(case.fit().solver.condition, "condition")


def test_fastest_kernel_set_is_the_default(monkeypatch):
    monkeypatch.delenv("GRAMIAN_ISA", raising=False)
    ranking = ["baseline", "avx2", "avx512"]
    assert PLAIN.fit().solver.isa == max(_core.supported_isas(), key=ranking.index)


def test_unknown_kernel_set_is_refused_with_the_choices(monkeypatch):
    monkeypatch.setenv("GRAMIAN_ISA", "mmx")
    with pytest.raises(ValueError, match=r"GRAMIAN_ISA asks for 'mmx'.*baseline"):
        PLAIN.fit()


def test_solver_is_immutable():
    with pytest.raises(AttributeError):
        PLAIN.fit().solver.method = "qr"


@every_case
def test_solver_is_pickled_on_its_own(case):
    solver = pickle.loads(pickle.dumps(case.fit().solver))
    again = pickle.loads(pickle.dumps(solver))
    case.check(again.condition, "condition")
    assert (again.method, again.iterations) == (case.fit().solver.method, 0)
