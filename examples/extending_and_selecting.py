"""Interactions, curves, collinearity, choosing terms, and when to prefer nearest neighbours.

The analyses are from James, Witten, Hastie and Tibshirani, An Introduction to Statistical Learning.
Usage: python extending_and_selecting.py FOLDER, where FOLDER has advertising.csv, auto.csv and
credit.csv.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import gramian as gm

folder = Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
advertising = pd.read_csv(folder / "advertising.csv")
auto = pd.read_csv(folder / "auto.csv")
credit = pd.read_csv(folder / "credit.csv")

print("Radio adds to TV, newspapers add nothing, and TV and radio help each other:")
tv = gm.lm("Sales ~ TV", advertising)
tv_radio = gm.lm("Sales ~ TV + Radio", advertising)
all_media = gm.lm("Sales ~ TV + Radio + Newspaper", advertising)
interaction = gm.lm("Sales ~ TV * Radio", advertising)
print(gm.table(tv, tv_radio, all_media, interaction))

budget = {"TV": [100], "Radio": [20]}
mean_sales = tv_radio.predict(budget, interval="confidence")
own_sales = tv_radio.predict(budget, interval="prediction")
print("\nMean sales over markets with this budget:", mean_sales, sep="\n")
print("\nSales in one such market:", own_sales, sep="\n")

outliers = gm.outliers(tv_radio)
print("\nMarkets that the model misses by more than chance explains:", outliers, sep="\n")

curve = gm.lm("mpg ~ horsepower + I(horsepower^2)", auto)
print("\nA linear model can bend:", curve.equation(), sep="\n")

inflation = gm.vif(gm.lm("Balance ~ Age + Rating + Limit", credit))
print("\nA credit rating and a credit limit say nearly the same thing:", inflation, sep="\n")

print("\nWhich terms explain a card's balance?")
everything = gm.lm("Balance ~ . - ID", credit)
by_aic = {way: gm.step(everything, direction=way) for way in ("forward", "backward", "both")}
by_bic = gm.step(everything, direction="backward", criterion="bic")
print(by_aic["forward"].path[["action", "term", "aic", "r2"]])
fits = [search.fit for search in (*by_aic.values(), by_bic)]
print(gm.table(*fits, names=[*by_aic, "backward, BIC"]))
subsets = gm.best_subsets(everything, max_size=6)
print(subsets.to_string())

folds = np.arange(len(auto)) % 10
line = gm.lm("mpg ~ horsepower", auto)
one_predictor = gm.compare_knn(line, neighbors=[9], folds=folds)
print("\nNearest neighbours follow a curve that a line cannot:", one_predictor, sep="\n")

noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(auto), 20))).add_prefix("noise")
noisy = gm.lm("mpg ~ .", auto[["mpg", "horsepower"]].join(noise))
many_predictors = gm.compare_knn(noisy, neighbors=[9], folds=folds)
print("\nBut among 20 columns of noise, no neighbour is near:", many_predictors, sep="\n")
