"""A table of models, read back from its HTML."""

from xml.etree import ElementTree


def grid_of(table):
    page = ElementTree.fromstring(table._repr_html_())
    return [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]


def rows_of(table):
    """The cells of each row that has a label."""
    return {label: cells for label, *cells in grid_of(table) if label}


def notes_of(table):
    return str(table).rpartition("=\n")[2].splitlines()
