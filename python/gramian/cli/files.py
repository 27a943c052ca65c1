"""The files that a command reads, and those that it may write."""

import errno
import glob
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from gramian.cli.arguments import UsageError


@contextmanager
def input_files(patterns: Sequence[str]) -> Iterator[list[str]]:
    """Globs are expanded. A pipe is copied to a temporary file, as it may be read many times."""
    with ExitStack() as stack:

        def copy_of(stream: BinaryIO) -> str:
            import tempfile

            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gramian-"))
            with open(os.path.join(folder, "stdin.csv"), "wb") as copy:
                shutil.copyfileobj(stream, copy)
            return copy.name

        paths = []
        for pattern in patterns:
            if pattern == "-":
                paths.append(copy_of(sys.stdin.buffer))
            elif not os.path.exists(pattern):
                if not (matches := sorted(glob.glob(pattern, recursive=True))):
                    raise FileNotFoundError(errno.ENOENT, "No such file", pattern)
                paths += matches
            elif stat.S_ISFIFO(os.stat(pattern).st_mode):
                paths.append(copy_of(stack.enter_context(open(pattern, "rb"))))
            else:
                paths.append(pattern)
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
            if any(_holds(source, target) for source in inputs):
                raise UsageError(f"{output} is an input, and will not be overwritten.")
        elif not os.path.isdir(os.path.dirname(target)):
            raise FileNotFoundError(errno.ENOENT, "Its folder does not exist", output)


def _holds(source: str, target: str) -> bool:
    if os.path.isdir(source):
        return target.startswith(os.path.join(os.path.realpath(source), ""))
    return os.path.exists(target) and os.path.samefile(source, target)


def extension_of(path: str) -> str:
    return os.path.splitext(path)[1].removeprefix(".").lower()
