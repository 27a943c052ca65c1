"""How well does a bream's length predict its mass? Ways to put a number on a fit.

Usage: python bream.py FOLDER, where FOLDER has bream.csv.
"""

import sys
from pathlib import Path

import pandas as pd

import gramian as gm

folder = Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
bream = pd.read_csv(folder / "bream.csv")

fit = gm.lm("mass_g ~ length_cm", bream)
print(fit.equation())

# A fit gives three tables: by coefficient, for the whole model, and by row.
print("", fit.tidy().to_string(index=False), sep="\n")
measures = fit.glance()
print("", measures.to_string(index=False), sep="\n")
influential = fit.augment().nlargest(3, ".cooksd")
print("\nThe fish that move the line most:", influential.to_string(), sep="\n")

print(f"\nLength explains {fit.r2:.1%} of the variance in mass.")
print(f"A typical miss is sigma = sqrt(RSS / {fit.df_resid}) = {fit.sigma:.2f} g.")
print(f"RMSE = sqrt(RSS / {fit.nobs}) = {fit.rmse:.2f} g does not allow for the fitting.")
