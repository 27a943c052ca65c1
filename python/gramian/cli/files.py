"""The files that a command reads, and those that it may write."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gramian.cli.arguments import UsageError
from gramian.data.sources.files.formats import files_in


@contextmanager
def input_files(given: Sequence[str]) -> Iterator[list[str]]:
    """A pipe is copied to a temporary file, as it may be read many times."""
    with ExitStack() as stack:

        def copy_of(stream: BinaryIO) -> str:
            import tempfile

            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gramian-"))
            with open(os.path.join(folder, "stdin.csv"), "wb") as copy:
                shutil.copyfileobj(stream, copy)
            return copy.name

        paths = list(given)
        for place, path in enumerate(given):
            if path == "-":
                paths[place] = copy_of(sys.stdin.buffer)
            elif Path(path).is_fifo():
                paths[place] = copy_of(stack.enter_context(open(path, "rb")))
        yield paths


def check_outputs(outputs: Iterable[str | None], inputs: Sequence[str]) -> None:
    """Before any work, since a fit may take long."""
    targets: set[str] = set()
    for output in (path for path in outputs if path is not None):
        target = os.path.realpath(output)
        if target in targets:
            raise UsageError(f"{output} is given for two outputs.")
        targets.add(target)
        if os.path.isdir(target):
            raise UsageError(f"{output!r} is a folder, where a file's name is needed.")
        if os.path.exists(output):
            if _is_input(output, inputs):
                raise UsageError(f"{output} is an input, and will not be overwritten.")
        elif not os.path.isdir(os.path.dirname(target)):
            raise FileNotFoundError(errno.ENOENT, "Its folder does not exist", output)


def _is_input(path: str, inputs: Sequence[str]) -> bool:
    sources = list(map(os.stat, files_in(inputs)))
    with suppress(OSError):
        sources.append(os.fstat(0))
    return os.path.isfile(path) and any(os.path.samestat(os.stat(path), each) for each in sources)


def extension_of(path: str) -> str:
    return os.path.splitext(path)[1].removeprefix(".").lower()
