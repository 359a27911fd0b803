"""The score for capacity, and the trivial answer to set beside it."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ullage.geometry.container import Floats


def capacity_score(truths_ml: ArrayLike, guesses_ml: ArrayLike) -> float:
    """Return the mean of `capacity_scores`."""
    return float(capacity_scores(truths_ml, guesses_ml).mean())


def capacity_scores(truths_ml: ArrayLike, guesses_ml: ArrayLike) -> Floats:
    """Return 100 × exp(−|error| / truth) for each guess, as in the CORSMAL challenge."""
    return 100 * np.exp(-np.abs(np.divide(guesses_ml, truths_ml) - 1))


def best_constant_ml(truths_ml: Floats) -> float:
    """Return the one answer that scores best on these. The score is convex between truths, so it is one of them."""
    return float(max(np.unique(truths_ml), key=lambda guess: capacity_score(truths_ml, guess)))
