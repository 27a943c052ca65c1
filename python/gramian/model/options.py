"""The arguments that choose how to fit, as the core takes them."""

from typing import Literal, NamedTuple

from gramian import _core
from gramian.arguments import choose, whole_number

type MethodName = Literal["auto", "cholesky", "qr", "precise"]
type MissingName = Literal["drop", "raise"]

_METHODS = {
    "auto": _core.Method.auto,
    "cholesky": _core.Method.cholesky,
    "qr": _core.Method.qr,
    "precise": _core.Method.precise,
}
_MISSING = {"drop": _core.Missing.drop, "raise": _core.Missing.fail}
# More than any machine has, and within the core's integers.
_MOST_THREADS = 4096


class Options(NamedTuple):
    method: _core.Method
    missing: _core.Missing
    threads: int
    """0 leaves it to the environment."""

    @staticmethod
    def of(method: MethodName, missing: MissingName, threads: int | None) -> Options:
        return Options(
            choose("method", method, _METHODS),
            choose("missing", missing, _MISSING),
            0 if threads is None else min(whole_number("threads", threads, least=1), _MOST_THREADS),
        )
