"""House values in California: finding collinear predictors, and what pruning them costs.

Usage: python california_housing.py FOLDER, where FOLDER has california_housing.csv.
The plots are saved in the current folder.
"""

import sys
from pathlib import Path

import pandas as pd

import gramian as gm

folder = Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
districts = pd.read_csv(folder / "california_housing.csv")

fit = gm.lm("MedHouseVal ~ .", districts)

correlations = gm.correlation(fit)
print("Two pairs of predictors move together:", correlations.round(2).to_string(), sep="\n")
gm.plot_correlation(fit).savefig("california_correlation.png")

inflation = gm.vif(fit).sort_values("vif", ascending=False)
print("\nThat inflates the variances of their slopes:", inflation, sep="\n")

pruned = gm.prune_vif(fit, threshold=5)
print("\nDropping the worst until none is above 5 costs R-squared:")
print(pruned.path[["action", "term", "vif", "r2"]])

summary = pruned.fit.summary(style="statsmodels")
print("", summary, sep="\n")

# The stripe in the first panel is the districts whose value was capped at $500,001.
gm.plot(pruned.fit).savefig("california_diagnostics.png")
