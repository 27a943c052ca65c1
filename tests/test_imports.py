"""Names are imported on first use, and each feature imports only what it needs."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import gramian as gm

PACKAGE = Path(gm.__file__).parent
HEAVY = {"dask", "duckdb", "matplotlib", "pandas", "polars", "pyarrow", "scipy", "sklearn", "tqdm"}
ASKED_OF_A_FIT = {"inference", "plots", "saving", "selection", "validation"}
OTHER_WAYS_TO_FIT = {"fits", "grouped", "sources"}
TABLE = "{'x': [1.0, 2.0, 4.0, 8.0], 'y': [1.0, 3.0, 2.0, 5.0]}"


def imported_by(script):
    """The top-level modules, and gramian's own packages, that a new interpreter ends up with."""
    source = f"import sys\ntry:\n    {script}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    paths = [name.split(".") for name in done.stderr.split()]
    return {p[0] for p in paths}, {part for p in paths if p[0] == "gramian" for part in p[1:3]}


def test_importing_the_package_imports_nothing_else():
    libraries, own = imported_by("import gramian; dir(gramian); gramian.__version__")
    assert not own
    assert not libraries & {"numpy", *HEAVY}


def test_a_fit_of_arrays_imports_no_formulas():
    libraries, own = imported_by("import gramian; gramian.lm_fit([1, 2, 4], [1, 3, 2]).r2")
    assert not own & {"formula", "report", *ASKED_OF_A_FIT, *OTHER_WAYS_TO_FIT}
    assert not libraries & HEAVY


def test_a_fit_of_a_table_imports_no_sources():
    libraries, own = imported_by(f"import gramian; gramian.lm('y ~ x', {TABLE}).r2")
    assert not own & {"report", *ASKED_OF_A_FIT, *OTHER_WAYS_TO_FIT}
    assert not libraries & HEAVY


def test_a_summary_imports_no_diagnostics():
    libraries, own = imported_by(f"import gramian; str(gramian.lm('y ~ x', {TABLE}).summary())")
    assert not own & ASKED_OF_A_FIT
    assert libraries & HEAVY == {"scipy"}


def test_the_command_imports_only_what_it_was_asked_for(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("x,y\n1,1\n2,3\n4,2\n8,5\n")
    main = "from gramian.cli.main import main; sys.exit(main({}))".format
    libraries, own = imported_by(main(["fit", "y ~ x", str(path)]))
    assert not own & {"fits", "inference", "grouped", "plots", "selection", "validation"}
    assert libraries & HEAVY == {"pyarrow", "scipy"}
    assert not imported_by(main(["fit", "--help"]))[0] & {"numpy", *HEAVY}


def test_the_stub_states_the_names_that_there_are():
    statements = ast.parse((PACKAGE / "__init__.pyi").read_text()).body
    imports = [s for s in statements if isinstance(s, ast.ImportFrom) and s.module != "gramian"]
    stated = {alias.name: each.module for each in imports for alias in each.names}
    assert stated == {name: getattr(gm, name).__module__ for name in gm.__all__}
    assert ast.literal_eval(statements[-1].value) == gm.__all__
    assert all(callable(getattr(gm, name)) for name in gm.__all__)


@pytest.mark.parametrize("name", gm.__all__)
def test_signatures_can_be_inspected_though_their_types_are_not_imported(name):
    public = getattr(gm, name)
    methods = [f for n, f in inspect.getmembers(public, inspect.isfunction) if n[0] != "_"]
    is_exception = inspect.isclass(public) and issubclass(public, Exception)
    for call in methods if is_exception else [public, *methods]:
        assert isinstance(inspect.signature(call), inspect.Signature)


def test_names_are_listed_and_reached_before_any_import(run_python):
    script = """
        assert {*gm.__all__, "sources"} <= set(dir(gm))
        assert not hasattr(gm, "glm")
        print(gm.sources.tables_of.__name__, gm.errors.NoRowsError.__name__)
        from gramian import *
        print(lm is gm.lm)
    """
    assert run_python(script).split() == ["tables_of", "NoRowsError", "True"]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("sys.modules['gramian._core'] = None", "gramian._core"),
        ("from gramian import _core; del _core.Method", "no attribute 'Method'"),
    ],
)
def test_a_broken_installation_is_not_taken_for_a_missing_name(run_python, damage, words):
    script = f"""
        import sys
        {damage}
        try:
            hasattr(gm, "lm")
        except ImportError as error:
            print(error)
    """
    assert words in run_python(script)


def test_no_package_imports_its_own_modules():
    """Threads that entered such a package by two doors could each wait for the other."""
    for path in PACKAGE.rglob("__init__.py"):
        imports = [s for s in ast.parse(path.read_text()).body if isinstance(s, ast.ImportFrom)]
        assert not [each.module for each in imports if each.module.startswith("gramian")], path


def test_first_use_from_many_threads(run_python):
    script = f"""
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor

        sys.setswitchinterval(1e-5)
        barrier = threading.Barrier(len(gm.__all__))

        def first_use(name):
            barrier.wait()
            getattr(gm, name)
            return round(gm.lm("y ~ x", {TABLE}).coef["x"] * 115, 9)

        with ThreadPoolExecutor(len(gm.__all__)) as pool:
            print(*set(pool.map(first_use, gm.__all__)))
    """
    # The slope is 13.75 / 28.75.
    assert run_python(script) == "55.0"


def test_a_library_that_is_half_imported_is_passed_over(monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", type(sys)("polars"))
    assert gm.lm_fit([1, 2, 4], [1, 3, 2]).nobs == 3
