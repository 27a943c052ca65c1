import pytest

from gramian.formula.labels import level_label, name_label, number_label


@pytest.mark.parametrize(
    ("value", "as_r_prints_it"),
    [
        (0.0, "0"),
        (10_000.0, "10000"),
        (100_000.0, "1e+05"),
        (1_200_000.0, "1200000"),
        (0.001, "0.001"),
        (0.0001, "1e-04"),
        (-0.0001234, "-0.0001234"),
        (1 / 3, "0.333333333333333"),
        (100_000.1, "100000.1"),
        (123456789012345678.0, "123456789012345680"),
        (float("-inf"), "-Inf"),
    ],
)
def test_numbers_are_spelt_as_in_r(value, as_r_prints_it):
    assert number_label(value) == as_r_prints_it


@pytest.mark.parametrize("name", ["a.b", "a_b", ".a", "x1", "매출", "T"])
def test_a_syntactic_name_is_bare(name):
    assert name_label(name) == name


@pytest.mark.parametrize("name", ["my col", "_a", ".1a", "1a", "if", "NA", "x²", "a-b"])
def test_any_other_name_is_backquoted(name):
    assert name_label(name) == f"`{name}`"


def test_whole_number_levels_are_written_in_full():
    levels = [100_000.0, -0.0, 1e15 + 1, 1e15 + 2]
    assert list(map(level_label, levels)) == ["100000", "0", "1000000000000001", "1000000000000002"]
