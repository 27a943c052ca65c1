"""What sells child car seats? From a model, through its checks, to predictions.

Usage: python carseats.py FOLDER, where FOLDER has carseats.csv and carseats_train_rows.csv.
The plots are saved in the current folder.
"""

import sys
from pathlib import Path

import pandas as pd

import gramian as gm

folder = Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
stores = pd.read_csv(folder / "carseats.csv")

# This split is the published one, which counts rows from 1. gm.train_test_split makes a new one.
train_rows = pd.read_csv(folder / "carseats_train_rows.csv")["row"] - 1
train, test = stores.loc[train_rows], stores.drop(train_rows)

fit = gm.lm("Sales ~ CompPrice + Income + Advertising + Price + ShelveLoc + Age", train)
print(fit.summary())

print("\nWhich predictors matter most? The slopes, in standard deviations:")
slopes = gm.standardized(fit)
print(slopes.to_string())
gm.plot_coefficients(fit, standardized=True).savefig("carseats_slopes.png")

print("\nDo the assumptions hold?")
print(gm.check(fit))
gm.plot(fit).savefig("carseats_diagnostics.png")

# Each test can also be had by itself.
normality = gm.shapiro_wilk(fit)
constant_variance = gm.breusch_pagan(fit)
independence = gm.durbin_watson(fit)
linearity = gm.reset(fit)
for result in (normality, constant_variance, independence, linearity):
    print(f"\n{result}")
skewness, kurtosis = gm.skewness(fit), gm.kurtosis(fit)
print(f"\nThe residuals have skewness {skewness:.3f} and kurtosis {kurtosis:.3f}.\n")
inflation = gm.vif(fit)
print(inflation)

print("\nStandard errors that allow for correlated errors:")
serial = fit.with_vcov(gm.NeweyWest(lags=4))
clustered = fit.with_vcov(gm.Cluster("Education"))
print(gm.table(fit, serial, clustered))

print("\nDo the other four columns add anything?")
full = gm.lm("Sales ~ .", train)
comparison = gm.anova(fit, full)
print(comparison)
print(f"AIC is {fit.aic:.2f} without them, and {full.aic:.2f} with them.")

print("\nHow well does it predict?")
held_out = fit.score(test)
leave_one_out = gm.cross_validate(fit, k="loo")
ten_fold = gm.cross_validate(fit, k=10, repeats=20)
print(f"Test set: RMSE {held_out.rmse:.4f}, MAE {held_out.mae:.4f}, R-squared {held_out.r2:.4f}")
print(f"Cross-validated RMSE: leave-one-out {leave_one_out.rmse:.3f}, 10-fold {ten_fold.rmse:.3f}")

store = {
    "CompPrice": [125],
    "Income": [70],
    "Advertising": [10],
    "Price": [115],
    "ShelveLoc": ["Good"],
    "Age": [50],
}
mean_sales = fit.predict(store, interval="confidence")
own_sales = fit.predict(store, interval="prediction")
print("\nThe mean sales of stores like a new one:", mean_sales, sep="\n")
print("\nThe sales of that one store:", own_sales, sep="\n")
