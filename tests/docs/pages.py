"""The manual's pages, their code, and the output that they show."""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

# A fenced block. A `text` block straight after it is its output.
_BLOCK = re.compile(
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    code: str
    output: str | None
    output_span: tuple[int, int]

    @property
    def is_runnable(self):
        """Python, and shell that uses the command. Installing and building are CI's own steps."""
        uses_command = re.search(r"(^ *|\| )gramian ", self.code, re.MULTILINE)
        return self.language == "python" or (self.language == "sh" and bool(uses_command))

    def run(self, variables):
        """Runs in the current folder, and returns what it printed, less the ends of its lines."""
        printed = self._run_python(variables) if self.language == "python" else self._run_shell()
        return "".join(line.rstrip() + "\n" for line in printed.splitlines())

    def _run_python(self, variables):
        # The padding makes a traceback name the line of the page.
        code = compile("\n" * self.line + self.code, self.page, "exec")
        # pandas would otherwise fit a table to the terminal that runs the tests.
        layout = pd.option_context("display.width", 100, "display.max_columns", 20)
        with layout, contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, variables)
        return printed.getvalue()

    def _run_shell(self):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        command = ["bash", "-e", "-o", "pipefail", "-c", self.code]
        done = subprocess.run(
            command, env={**os.environ, "PATH": path}, capture_output=True, text=True, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, ""), f"{self.page}:{self.line}"
        return done.stdout


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            page,
            text.count("\n", 0, found.start()) + 1,
            *found.group("language", "code", "output"),
            found.span("output"),
        )
        for found in _BLOCK.finditer(text)
    ]


def code_of(page, language):
    return "\n".join(block.code for block in blocks_of(page) if block.language == language)
