"""Runs a command, and turns whatever befalls it into one line and a status."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from gramian.cli.arguments import UsageError, parse
from gramian.errors import FormulaError, GramianWarning
from gramian.text import one_line

FAILED, MISUSED = 1, 2
# As a shell reports a program that the signal killed.
INTERRUPTED, PIPE_CLOSED, TERMINATED = 130, 141, 143


class _Terminated(BaseException):
    """Unwinds the stack, so that no unfinished file is left behind."""


def main(argv: Sequence[str] | None = None) -> int:
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        with warnings.catch_warnings():
            _show_each_warning_once()
            _run(argv)
    except UsageError as error:
        return _fail(str(error), MISUSED)
    except BrokenPipeError:
        return _fail("The output was closed before all of it was written.", PIPE_CLOSED)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    except _Terminated:
        return _fail("Terminated.", TERMINATED)
    except Exception as error:
        if os.environ.get("GRAMIAN_TRACEBACK"):
            raise
        return _fail(_described(error), FAILED)
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _run(argv: Sequence[str] | None) -> None:
    arguments = parse(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments.command == "fit":
        from gramian.cli.fit_command import run
    else:
        from gramian.cli.predict_command import run
    run(arguments)
    sys.stdout.flush()


def _terminate(*_: object) -> None:
    raise _Terminated


def _show_each_warning_once() -> None:
    """A warning about predictions would otherwise come again with each batch."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            _say("warning", str(message))

    warnings.simplefilter("always", GramianWarning)
    warnings.showwarning = show


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, FormulaError):
        return _without_pointer(str(error))
    if isinstance(error, ValueError | TypeError | ImportError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error} (GRAMIAN_TRACEBACK=1 shows where.)"


def _without_pointer(message: str) -> str:
    """A line of carets means nothing once the lines are joined, so quote what it points at."""
    *words, formula, pointer = ["", *message.split("\n")]
    if set(pointer.strip()) != {"^"}:
        return message
    place = formula[pointer.index("^") : len(pointer)].strip()
    return f"{' '.join(words)} (At {repr(place) if place else 'the end'} of {formula.strip()!r}.)"


def _fail(message: str, status: int) -> int:
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    _say("error", message)
    return status


def _say(kind: str, message: str) -> None:
    with suppress(OSError):
        print(f"gramian: {kind}: {one_line(message).strip()}", file=sys.stderr)
