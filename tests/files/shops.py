"""One small table, and ways to write it and to read it back."""

from gramian.sources import tables_of

COLUMNS = {
    "sales": [1200.5, 3.25, None, -4.0, 5e-3, 61.125],
    "price": [1.0, None, 3.0, 4.5, 5.0, 6.0],
    "shelf": ["good", "bad", "None", None, "it's ok", "good"],
}


def lines(delimiter=",", missing="", cell="{}", number=repr):
    def spelled(value):
        return missing if value is None else value if isinstance(value, str) else number(value)

    rows = [COLUMNS, *zip(*COLUMNS.values(), strict=True)]
    return [delimiter.join(cell.format(spelled(value)) for value in row) for row in rows]


def write(path, rows, ending="\n", encoding="utf-8"):
    path.write_text(ending.join(rows) + ending, encoding, newline="")
    return path


def read(*paths, columns=None, **options):
    found = {}
    for batch in tables_of(list(paths), columns, options):
        for name, values in batch.to_pydict().items():
            found.setdefault(name, []).extend(values)
    return found
