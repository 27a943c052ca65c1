"""What `check` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from gramian.layout.document import Document, Grid, Printable
from gramian.layout.numbers import p_values

if TYPE_CHECKING:
    import pandas as pd

Verdict: TypeAlias = Literal["ok", "minor", "unclear", "problem", "handled", "not tested"]

_MEANINGS: dict[Verdict, str] = {
    "minor": "real, but too small to matter much",
    "unclear": "large, but it may be chance",
    "handled": "the fit's covariance already allows for it",
}


class Finding(NamedTuple):
    assumption: str
    test: str
    statistic: float
    p_value: float
    size: float
    """How far the fit departs from the assumption, on a scale that does not grow with n."""

    departure: str
    """The size, in words."""

    verdict: Verdict
    remedy: str


@dataclass(frozen=True, repr=False)
class Check(Printable):
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each assumption, and a column for each other field of a `Finding`."""
        import pandas as pd

        return pd.DataFrame(self.findings).set_index("assumption")

    @property
    def problems(self) -> list[str]:
        """The assumptions whose verdict is "problem"."""
        return [finding.assumption for finding in self.findings if finding.verdict == "problem"]

    def _document(self) -> Document:
        header = ["Assumption", "Test", "p-value", "Size of departure", "Verdict", "Remedy"]
        rows = [
            [
                finding.assumption,
                finding.test,
                p_values([finding.p_value], 2)[0].replace("NaN", ""),
                finding.departure,
                finding.verdict,
                finding.remedy if finding.verdict in ("minor", "unclear", "problem") else "",
            ]
            for finding in self.findings
        ]
        # A space after each cell sets columns of words apart.
        header, *rows = ([f"{cell} " for cell in row] for row in (header, *rows))
        verdicts = {finding.verdict for finding in self.findings}
        legend = [f"{word}: {meaning}." for word, meaning in _MEANINGS.items() if word in verdicts]
        return Document([[Grid(header, rows, (0, 1, 3, 4, 5))], [*legend, *self.notes]])
