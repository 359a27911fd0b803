"""Figures with intervals, from a bootstrap over groups, since the pours into one cup are not independent."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ullage.geometry.container import Floats

# Gives a figure for each row of (resamples, items) weights, which tell how often each item counts.
Statistic = Callable[[Floats], Floats]

_RESAMPLES = 1_000
_DECIMALS = {"s": 2, "%": 0}


@dataclass(frozen=True)
class Interval:
    """A figure, and its 95 % interval where there was more than one group. Infinity means "never"."""

    value: float
    low: float | None
    high: float | None
    unit: str

    def __str__(self) -> str:
        text = f"{self._text(self.value)} {self.unit}" if math.isfinite(self.value) else "never"
        if self.low is None or self.high is None or self.low == self.high:
            return text
        return f"{text} ({self._text(self.low)} to {self._text(self.high)})"

    def _text(self, number: float) -> str:
        # Goals of 1 or 2 % need a decimal.
        decimals = 1 if 0 < number < 5 and self.unit == "%" else _DECIMALS.get(self.unit, 1)
        return f"{number:.{decimals}f}" if math.isfinite(number) else "never"


def summarise(
    values: Sequence[float], groups: Sequence[str], unit: str, *, quantile: float | None = None
) -> Interval:
    """Give the mean of `values`, or their `quantile`, with an interval from resampling whole groups.

    Args:
        values: One or more numbers. With a unit of "%", they are shares from 0 to 1.
        groups: For each value, the name of what it was measured on, such as its container.
        unit: The unit to print.
        quantile: A share from 0 to 1. A quantile is always one of the values, so they may be infinite.
    """
    scaled = np.array(values, float) * (100 if unit == "%" else 1)
    return bootstrap(
        weighted_mean(scaled) if quantile is None else weighted_quantile(quantile, scaled), groups, unit
    )


def bootstrap(statistic: Statistic, groups: Sequence[str], unit: str = "") -> Interval:
    """Give a statistic of some items, with an interval from resampling whole groups. `groups` names each item's."""
    names, group_of_item = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    # The first row takes each group once, and gives the figure itself.
    figures = statistic(np.vstack([np.ones(len(names)), draws])[:, group_of_item])
    if len(names) == 1:
        return Interval(float(figures[0]), None, None, unit)
    low, high = np.quantile(figures[1:], [0.025, 0.975], method="inverted_cdf")
    return Interval(float(figures[0]), float(low), float(high), unit)


def weighted_mean(values: ArrayLike) -> Statistic:
    """Make the statistic that is the mean of (n,) `values`."""
    return lambda weights: weights @ np.asarray(values, float) / weights.sum(axis=1)


def weighted_quantile(quantile: float, values: Floats) -> Statistic:
    """Make the statistic that is a quantile of (n,) `values`."""
    return lambda weights: np.quantile(
        np.broadcast_to(values, weights.shape), quantile, axis=1, weights=weights, method="inverted_cdf"
    )
