"""Every file is read through one database, a buffer at a time."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import gramian as gm
from csv_files.shops import COLUMNS, lines, read, write


def test_a_rewritten_file_is_read_afresh(path):
    stamp = write(path, ["y,x", "1,2"]).stat().st_mtime_ns
    assert read(path) == {"y": [1], "x": [2]}
    os.utime(write(path, ["a;b", "3;4"]), ns=(stamp, stamp))
    assert read(path) == {"a": [3], "b": [4]}


def test_threads_read_their_own_files_and_get_their_own_errors(tmp_path):
    def attempt(number):
        path = write(tmp_path / f"{number}.csv", ["y,x", *[f"{number},1"] * 3000])
        assert read(path)["y"] == [number] * 3000
        with pytest.raises(gm.DataError, match=rf"\b{number}\.csv.*more cells"):
            read(write(path, ["y,x", *["1,2"] * 3000, "1,2,3"]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(attempt, range(12)))


def test_a_paused_scan_neither_holds_up_another_nor_loses_its_place(path, tmp_path):
    rows = 2_000_000
    paused = read_csv([write(tmp_path / "long.csv", ["y,x", *["1,2"] * rows])]).batches(["y", "x"])
    first = len(next(paused))
    assert read(write(path, lines())) == COLUMNS
    assert first + sum(map(len, paused)) == rows


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_forked_child_reads_and_exits(path, run_python, is_paused):
    write(path, ["y,x", *["1,2"] * 300_000])
    script = f"""
        import os, signal, sys, warnings
        from gramian.sources import tables_of

        def batches():
            return read_csv([{str(path)!r}]).batches(["y"])

        warnings.simplefilter("ignore", DeprecationWarning)
        before = batches()
        rows = len(next(before)) if {is_paused} else sum(map(len, before))
        if not os.fork():
            signal.alarm(60)
            status = sum(map(len, batches())) != 300_000
            # The parent's scan is not the child's to close.
            (os._exit if {is_paused} else sys.exit)(status)
        print(os.wait()[1], rows + sum(map(len, before)), sum(map(len, batches())))
    """
    assert run_python(script) == "0 300000 300000"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("cell", ["a\n7,b\n", "long " * 300_000], ids=["lines", "long"])
def test_cells_that_straddle_buffers(path, ending, cell):
    rows = min(10**7 // len(cell), 600_000)
    write(path, ["y,g", *(f'{row},"{cell}c"' for row in range(rows))], ending)
    assert read(path) == {"y": list(range(rows)), "g": [cell + "c"] * rows}
