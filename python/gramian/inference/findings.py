"""What `check` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from gramian.layout.document import Document, Grid, Printable
from gramian.layout.numbers import p_values

if TYPE_CHECKING:
    import pandas as pd

type Verdict = Literal["ok", "minor", "unclear", "problem", "handled", "not tested"]

_MEANINGS: dict[Verdict, str] = {
    "minor": "real, but too small to matter much",
    "unclear": "large, but it may be chance",
    "handled": "the fit's covariance already allows for it",
}


class Finding(NamedTuple):
    """What `check` found of one assumption."""

    assumption: str
    """Such as `linearity` or `constant variance`."""
    test: str
    """The name of the test or the measure."""
    statistic: float
    """Its value; NaN if the assumption was not tested."""
    p_value: float
    """NaN for collinearity and leverage, which are measured and not tested."""
    size: float
    """How far the fit departs from the assumption, on a scale that does not grow with n."""

    departure: str
    """The size, in words."""

    verdict: Verdict
    """`ok`, `minor`, `unclear`, `problem`, `handled` (by the fit's `vcov`) or `not tested`."""
    remedy: str
    """What to try if the assumption fails."""


@dataclass(frozen=True, repr=False)
class Check(Printable):
    """What `check` found. It prints as text, and shows as HTML in a notebook."""

    findings: tuple[Finding, ...]
    """One for each of the seven assumptions."""
    notes: tuple[str, ...]
    """What was not tested and why, and other cautions."""

    @property
    def table(self) -> pd.DataFrame:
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
