"""MkDocs hooks that let one text serve both the site and a reader of the repository."""

import posixpath
import re
from pathlib import Path

import griffe
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]

# The public names that are not in gramian.__all__.
IN_SUBMODULES = ["sklearn.LinearRegression", "sources.tables_of"]
# What public functions return, though no one need import it.
RESULTS = [
    "inference.power_transform.BoxCox",
    "inference.findings.Check",
    "layout.document.Document",
    "inference.findings.Finding",
    "report.side_by_side.ModelTable",
    "model.prediction.Score",
    "model.solver.Solver",
]

# The target of an inline link or image that is a relative path, without its anchor.
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[)#])")
LANGUAGES = {".c": "c", ".cpp": "cpp", ".h": "c", ".hpp": "cpp", ".py": "python", ".yml": "yaml"}


def _in_repository(target: str, page: str) -> str:
    """Where a page's link leads, from the top of the repository."""
    return posixpath.normpath(target if page == "index.md" else f"docs/{target}")


def _on_site(path: str) -> str:
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/") and not path.startswith("docs/tools/"):
        return path.removeprefix("docs/")
    return f"source/{path.lstrip('.')}.md"  # A site is often served without its hidden folders.


def _listing(path: str) -> str:
    text = (ROOT / path).read_text(encoding="utf-8")
    language = LANGUAGES.get(Path(path).suffix, "text")
    return f"---\nsearch:\n  exclude: true\n---\n# `{path}`\n\n````{language}\n{text}````\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds the README as the home page, and a listing of each source file that a page links to."""
    files.append(File.generated(config, "index.md", abs_src_path=str(ROOT / "README.md")))
    for page in files.documentation_pages():
        for target in LINK.findall(page.content_string):
            path = _in_repository(target, page.src_uri)
            name = _on_site(path)
            if (
                name.startswith("source/")
                and name not in files.src_uris
                and (ROOT / path).is_file()
            ):
                unlisted = InclusionLevel.NOT_IN_NAV
                files.append(
                    File.generated(config, name, content=_listing(path), inclusion=unlisted)
                )
    return files


def _public_names() -> list[str]:
    """`gramian.__all__` is read from the source so that nothing is compiled."""
    package = griffe.load("gramian", search_paths=[ROOT / "python"], allow_inspection=False)
    if not package.exports:
        raise PluginError("gramian.__all__ must be a literal list, for the API page to read it.")
    return [*sorted(map(str, package.exports), key=str.lower), *IN_SUBMODULES]


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Lists the API for mkdocstrings, and points each link at the site's copy of its target."""
    name = page.file.src_uri
    if name.startswith("source/"):
        return markdown
    if name == "api.md":
        markdown += "".join(f"\n::: gramian.{public}\n" for public in _public_names())
        options = "    options: {show_root_full_path: false}"
        markdown += "".join(f"\n::: gramian.{result}\n{options}\n" for result in RESULTS)
    return LINK.sub(lambda link: _on_site(_in_repository(link[0], name)), markdown)


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Undoes the escape of a bar in a table's code, as the repository's viewer does."""
    return re.sub(r"(?s)<table>.*?</table>", lambda table: table[0].replace(r"\|", "|"), html)
