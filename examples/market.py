"""Least squares in matrix form, on 15 rows: b = (X'X)^-1 X'y, and the sums of squares.

Usage: python market.py FOLDER, where FOLDER has market2.csv.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gramian as gm

folder = Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
market = pd.read_csv(folder / "market2.csv")

fit = gm.lm("Y ~ X1 + X2", market)
print(fit.summary())

print("\nThe first rows of X:", fit.model_matrix().head(3), sep="\n")
print("\nX'X:", fit.xtx, sep="\n")
print("\nX'y:", fit.xty.to_string(), sep="\n")
by_hand = fit.xtx_inv @ fit.xty
print("\n(X'X)^-1 X'y gives the coefficients:", by_hand.to_string(), sep="\n")

overall = gm.anova(fit, type="overall")
sequential = gm.anova(fit)
print("\nThe total sum of squares has two parts:", overall, sep="\n")
print("\nThe regression's part, as each term is added:", sequential, sep="\n")

squared_correlation = np.corrcoef(market["Y"], fit.fitted)[0, 1] ** 2
print(f"\nR-squared is the squared correlation of Y with its fit: {squared_correlation:.7f}")
print(f"The leverages sum to the number of coefficients: {fit.leverage.sum():g}")
