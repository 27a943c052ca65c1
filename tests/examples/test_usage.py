import pytest

from examples.scripts import run


@pytest.mark.parametrize(
    "name", ["bream", "california_housing", "carseats", "extending_and_selecting", "market"]
)
def test_script_without_its_folder_says_how_to_run_it(name, tmp_path):
    with pytest.raises(SystemExit, match=f"Usage: python {name}.py FOLDER"):
        run(name, tmp_path, arguments=())
