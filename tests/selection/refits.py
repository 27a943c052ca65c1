"""Models of some terms, fitted from their rows."""

import numpy as np

from quiet import quiet_lm
from selection.r_searches import TABLE

AWKWARD = [
    "y ~ x + z + s + q + u + near",
    "y ~ 0 + g + h + x + k + z",
    "y ~ x * g + z * h + x:z",
    "y ~ g * k + h + rare + x",
    "y ~ x:g + x:h + z + q",
    "y ~ g:h + g:k + x",
    "y ~ poly(x, 2) + ns(x, 3) + x + k + lone + I(0 * z)",
]
"""Aliases within and across terms, empty cells, and codings that change as terms go."""


def quietly(formula, table=TABLE, **options):
    return quiet_lm(formula, table, **options)


def refit(formula, terms):
    return quietly(" + ".join(["y ~ 0" if "~ 0" in formula else "y ~ 1", *terms]))


def labels_of(fit):
    return list(fit._results.specification.term_labels)


def has_margins(terms, scope):
    members = {term: set(term.split(":")) for term in scope}
    return all(
        other in terms for term in terms for other in scope if members[other] < members[term]
    )


def correlated(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) + 5
    return X, X[:, ::3] @ rng.normal(size=len(X[0, ::3])) + 3 * rng.normal(size=rows)


def rss_of(X, y, columns):
    centred, target = X[:, columns] - X[:, columns].mean(axis=0), y - y.mean()
    return np.sum((target - centred @ np.linalg.lstsq(centred, target, 1e-10)[0]) ** 2)
