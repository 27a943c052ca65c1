"""Absorbed fixed effects. fixest runs if RSCRIPT, or Rscript on the PATH, has it."""

import os
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import gramian as gm
from race import Race, SelfTimed

FORMULA = "y ~ x1 + x2 + x3 + x4 + x5 | worker + firm"
ROWS, WORKERS, FIRMS = 1_000_000, 100_000, 10_000
RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")

FIXEST = """
library(fixest)
arguments <- commandArgs(TRUE)
read <- function(path) readBin(path, "double", file.size(path) / 8)
paths <- list.files(arguments[1], full.names = TRUE)
data <- as.data.frame(setNames(lapply(paths, read), basename(paths)))
data[c("worker", "firm")] <- lapply(data[c("worker", "firm")], as.integer)
setFixest_nthreads(as.integer(arguments[3]))
best <- Inf
began <- Sys.time()
for (round in 1:7) {
  start <- Sys.time()
  fit <- feols(as.formula(arguments[2]), data, vcov = ~firm, notes = FALSE)
  best <- min(best, as.numeric(Sys.time() - start, units = "secs"))
  if (as.numeric(Sys.time() - began, units = "secs") > 10) break
}
cat(sprintf("%.17g", c(best, coef(fit), se(fit))))
"""


def panel_of(rng, worker, firm):
    lean = rng.standard_normal(WORKERS)[worker] + rng.standard_normal(FIRMS)[firm]
    columns = {f"x{j}": rng.standard_normal(ROWS) + lean / j for j in range(1, 6)}
    y = sum(columns.values()) + lean + rng.standard_normal(ROWS)
    return pd.DataFrame(columns | {"y": y, "worker": worker, "firm": firm})


def well_connected():
    rng = np.random.default_rng(0)
    return panel_of(rng, rng.integers(WORKERS, size=ROWS), rng.integers(FIRMS, size=ROWS))


def poorly_connected():
    """Each year, 3% of the workers move to one of the ten nearest firms on a ring."""
    rng, shape = np.random.default_rng(0), (WORKERS, ROWS // WORKERS)
    steps = rng.integers(1, 6, shape) * rng.choice([-1, 0, 1], shape, p=[0.015, 0.97, 0.015])
    firm = (rng.integers(FIRMS, size=(WORKERS, 1)) + steps.cumsum(axis=1)).ravel() % FIRMS
    return panel_of(rng, np.repeat(np.arange(WORKERS), shape[1]), firm)


def ours(data):
    return lambda: gm.lm(FORMULA, data, vcov=gm.Cluster("firm")).se


def run_fixest(data):
    """Its best time in seconds, its coefficients, and then their standard errors."""
    threads = os.environ.get("OMP_NUM_THREADS") or str(os.cpu_count())
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("w") as script:
        for name, column in data.items():
            column.to_numpy(float).tofile(Path(folder, name))
        Path(script.name).write_text(FIXEST)
        output = subprocess.check_output([RSCRIPT, script.name, folder, FORMULA, threads])
    return np.array(output.split(), float)


def fixest(data):
    return SelfTimed(lambda: run_fixest(data)[0])


def pyfixest(data):
    from pyfixest import feols

    return lambda: feols(FORMULA, data, vcov={"CRV1": "firm"}).se()


def has_fixest():
    command = [RSCRIPT, "-e", "library(fixest)"]
    return bool(RSCRIPT) and subprocess.run(command, capture_output=True).returncode == 0


OURS = {"pandas": ours}
WORK = "1M x 5, effects of 100k and 10k levels, clustered"
RACES = []
if has_fixest():
    RACES += [
        Race(WORK, well_connected, OURS, {"fixest": fixest}, target=2),
        Race(f"{WORK}, poorly connected", poorly_connected, OURS, {"fixest": fixest}, target=2),
    ]
if find_spec("pyfixest"):
    RACES += [Race(f"{WORK}, in Python", well_connected, OURS, {"pyfixest": pyfixest}, target=4)]
