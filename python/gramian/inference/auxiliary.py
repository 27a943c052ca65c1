"""Regressions on a fit's rows that serve its tests. None builds the design matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.rows import Feed, Rows
from gramian.inference.observations import Observations
from gramian.model.blueprint import TermPlan, numeric_part
from gramian.model.fitting import fit_auxiliary


class Auxiliary:
    """Starts as the fit's own design and weights, with no response and no offset."""

    def __init__(self, observations: Observations) -> None:
        self._observations = observations
        self._threads = observations.fit.threads
        self._feeds = list(observations.fit.data.rows.feeds)
        self.blueprint = observations.blueprint._replace(responses=(), offsets=())

    @property
    def rows(self) -> Rows:
        return replace(self._observations.fit.data.rows, feeds=self._feeds)

    def add_feed(self, name: str, feed: Feed) -> range:
        names = self.blueprint.input_names
        self._feeds.append(feed)
        self.blueprint = self.blueprint._replace(input_names=[*names, *[name] * feed.count])
        return range(len(names), len(names) + feed.count)

    def add_input(self, name: str, values: Floats) -> int:
        """`values` are for the rows that were used. The others stay out, for lack of one."""
        feed = _core.Columns.from_array(self._observations.by_input_row(values))
        return self.add_feed(name, feed)[0]

    def add_term(self, name: str, values: Floats) -> None:
        terms: list[TermPlan] = [*self.blueprint.terms]
        terms.append([numeric_part(self.add_input(name, values))])
        self.blueprint = self.blueprint._replace(terms=terms)

    def unscaled(self, values: Floats) -> Floats:
        """Makes a column of the regression scaled by sqrt(w) into one of the weighted regression.

        Regressing u / sqrt(w) on X with weights w is regressing u on sqrt(w) X, and keeps the
        intercept that lets the core shift the columns.
        """
        weights = self._observations.weights()
        return values if weights is None else values / np.sqrt(weights)

    def fit(self, *responses: Floats) -> list[_core.Fit]:
        """One pass serves them all."""
        return self.fit_inputs([self.add_input("the residuals", values) for values in responses])

    def fit_inputs(self, responses: Sequence[int]) -> list[_core.Fit]:
        if self.blueprint.absorbed and len(responses) > 1:
            # Fixed effects take one response at a time.
            return [self.fit_inputs([response])[0] for response in responses]
        return fit_auxiliary(self.blueprint._replace(responses=responses), self.rows, self._threads)

    def row_statistic(self, core: _core.Fit, name: "_core._RowStatistic") -> Floats:
        """Of the latest result of `fit`, for the rows that were used."""
        (values,) = _core.row_statistics(core, self.rows.source, [name], self._threads)
        return np.asarray(values[self._observations.used])
