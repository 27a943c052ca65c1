"""Text is read a block at a time, on several threads."""

import csv
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import gramian as gm
from files.shops import COLUMNS, lines, read, write
from gramian.data.sources.files import delimited, opened
from gramian.sources import tables_of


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
    rows = 5_000_000
    paused = tables_of(write(tmp_path / "long.csv", ["y,x", *["1,2"] * rows]), ["y", "x"])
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
            return tables_of({str(path)!r}, ["y"])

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


@pytest.mark.parametrize("seed", range(60))
def test_whatever_pythons_writer_writes_is_read_back(path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", draw.choice([7, 64, 1000]))
    monkeypatch.setattr(delimited, "_COLUMN_BYTES", 1)
    pieces = ["a", "é", ",", ";", "\t", '"', " ", "\n", "\r\n", "|", "'", "#", "1"]

    def text():
        return f"<{''.join(draw.choices(pieces, k=draw.randrange(6)))}>"

    table = {
        "g": [text() for _ in range(80)],
        "y": [draw.choice([None, draw.random(), draw.randrange(9)]) for _ in range(80)],
        "h": [draw.choice([None, text()]) for _ in range(80)],
    }
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(
            file,
            delimiter=draw.choice(",;\t|"),
            lineterminator=draw.choice(["\n", "\r\n", "\r"]),
            quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
        )
        for row in [table, *zip(*table.values(), strict=True)]:
            writer.writerows([row, *[draw.choice([[], [None] * 3])] * (draw.random() < 0.1)])
    assert read(path, columns=list(table)) == table
    assert read(path, columns=["y"], nrows=50) == {"y": table["y"][:50]}


def test_the_bits_do_not_depend_on_the_threads(path, monkeypatch):
    draw = random.Random(0)
    write(path, ["y,x,g", *(f"{draw.random()},{draw.random()},g{i % 5}" for i in range(3000))])
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 1)
    found = set()
    for threads in (1, 7):
        monkeypatch.setattr("pyarrow.cpu_count", lambda threads=threads: threads)
        found.add(gm.lm("y ~ x + g", path).se.to_numpy().tobytes())
    assert len(found) == 1


def test_a_line_with_no_end_is_refused(path):
    path.write_bytes(b"y,x\n1,2\n" + b"3" * 40_000_000)
    with pytest.raises(gm.DataError, match="a line of over 32 MB"):
        read(path)


def test_small_columns_are_parsed_once_and_give_the_same_bits(path, monkeypatch):
    write(path, ["y,x,g", *(f"{i * i % 11},{i % 7},g{i % 5}" for i in range(200))])
    parse, readings = delimited._TextFiles.read, []
    monkeypatch.setattr(
        delimited._TextFiles, "read", lambda *own: readings.append(0) or parse(*own)
    )
    held = gm.lm("y ~ x + g", path, vcov="HC3")
    assert len(readings) == 1
    monkeypatch.setattr(opened, "_MOST_HELD_BYTES", 100)
    assert gm.lm("y ~ x + g", path, vcov="HC3").se.equals(held.se)
    assert len(readings) == 3
    write(path, ["y,x,g", "1,2,a"])
    with pytest.raises(gm.DataError, match="has changed"):
        gm.influence(held)
