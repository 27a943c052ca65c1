"""R, timed from inside with the data loaded. RSCRIPT may name a second R with more packages."""

import os
import shutil
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

from problems import Problem
from race import Contender, SelfTimed

# The first round warms R up, unless it is long enough not to need that.
PROGRAM = """
paths <- list.files(commandArgs(TRUE)[1], full.names = TRUE)
read <- function(path) readBin(path, "double", file.size(path) / 8)
table <- as.data.frame(setNames(lapply(paths, read), basename(paths)))
X <- as.matrix(table[startsWith(names(table), "x")])
y <- table$y
{setup}
times <- numeric()
while (sum(times) < 1) {{
  start <- Sys.time()
  {work}
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat(min(times))
"""


@cache
def _rscript_with(package: str) -> str | None:
    for rscript in filter(None, [shutil.which("Rscript"), os.environ.get("RSCRIPT")]):
        command = [rscript, "-e", f"library({package})"]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return rscript
    return None


def in_r(name: str, work: str, package: str = "stats", setup: str = "") -> dict[str, Contender]:
    """Nothing if R or the package is absent."""
    rscript = _rscript_with(package)

    def seconds(problem: Problem) -> float:
        with tempfile.TemporaryDirectory() as folder:
            program, columns = Path(folder, "race.R"), Path(folder, "columns")
            program.write_text(PROGRAM.format(setup=f"library({package}); {setup}", work=work))
            columns.mkdir()
            for label, column in problem.frame.items():
                column.to_numpy(float).tofile(columns / str(label))
            return float(subprocess.check_output([rscript, program, columns]))

    return {name: lambda problem: SelfTimed(partial(seconds, problem))} if rscript else {}


def r_step() -> dict[str, Contender]:
    return in_r("R's step", 'step(lm(y ~ ., table), direction = "both", trace = 0)')


def r_subsets() -> dict[str, Contender]:
    return in_r("leaps", "regsubsets(X, y, nvmax = ncol(X))", "leaps")


def fixest(formula: str, vcov: str) -> dict[str, Contender]:
    setup = f"""
        setFixest_nthreads({len(os.sched_getaffinity(0))})
        keys <- !grepl("^[xy]", names(table))
        table[keys] <- lapply(table[keys], as.integer)"""
    return in_r("fixest", f"feols({formula}, table, vcov = {vcov}, notes = FALSE)", "fixest", setup)
