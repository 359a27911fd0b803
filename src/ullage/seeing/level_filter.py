"""Turns each frame's probabilities of a level into a steady level and its rate of rise, live."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from ullage.geometry.container import Floats
from ullage.geometry.ranges import Z_90
from ullage.reading import Range
from ullage.seeing.level_path import LevelPath

# The levels that are tried, as shares of the inner height from the rim down. A little room is left at each end.
HEIGHTS = np.linspace(1.04, -0.06, 111)
_EVEN = np.full(len(HEIGHTS), 1 / len(HEIGHTS))
# In those steps a frame. At ten frames a second, the fastest fills or drains the container in under a second.
_SPEEDS = np.arange(-12, 13)
# Weight that is spread evenly over each frame's probabilities, since a rib or a label can pass for the surface.
_OUTLIER_WEIGHT = 0.5
# A line that stays put is no fresh evidence in each frame, and is most often print. So this share of a level's usual
# log-likelihood, over this long, is taken off.
_STATIC_DISCOUNT, _USUAL_S = 0.7, 2.0
# Frames err alike, so the paths' log-likelihoods are divided by this before they are taken for probabilities.
_TEMPERATURE = 3.0
_LONGEST_GAP_S = 0.5
# The log-likelihood by which another level has to beat the path before the path jumps there.
_JUMP_COST = 20.0
# A level is refined by the probabilities within about this far of the path. One twice as far off is a jump.
_NEAR = 0.06
# A line is fitted to the levels of this long. It needs a few of them, or its slope is noise.
_FITTED_S, _FEWEST_FITTED = 1.2, 4
# Standard deviations as shares of the height: of one frame's noise, and of the error that frames share.
_NOISE, _BIAS = 0.012, 0.04
# A line lags a flow that changes, by about this share of its slope.
_LAG = 0.25


@dataclass(frozen=True)
class FilteredLevel:
    """A level as a share of the inner height, from 0 at the base to 1 at the rim, with 90 % ranges.

    `support` is the share of the last frame's own probability that lies near the level.
    """

    height: float
    height_range: Range
    rise_per_s: float
    rise_range_per_s: Range
    support: float


class LevelFilter:
    """Follows one container's level, up or down, in constant memory.

    The likeliest path through the frames so far picks the true surface among the lines that look like one.
    A straight line through the last second of that path gives the level and its rise.
    """

    def __init__(self) -> None:
        self._path: LevelPath | None = None
        self._recent: deque[tuple[float, float]] = deque()
        self._usual = np.tile(_EVEN, (2, 1))

    def update(self, time_s: float, by_reader: Floats, by_motion: Floats | None = None) -> FilteredLevel:
        """Take one frame's probabilities of each of `HEIGHTS`, which sum to 1, and give the level at `time_s`.

        Args:
            time_s: When the frame was taken.
            by_reader: The probabilities by what the frame shows.
            by_motion: Those by how it differs from the frames before it, if that is known.
        """
        likelihoods = (
            np.array([by_reader, _EVEN if by_motion is None else by_motion]) + _OUTLIER_WEIGHT * _EVEN
        )
        by_path = self._advance(time_s, likelihoods)
        by_frame = likelihoods.prod(axis=0)
        by_frame /= by_frame.sum()
        near_path = by_frame * np.exp(-0.5 * ((HEIGHTS - HEIGHTS[by_path.argmax()]) / _NEAR) ** 2)
        measured = float(np.average(HEIGHTS, weights=near_path))

        while self._recent and time_s - self._recent[0][0] > _FITTED_S:
            self._recent.popleft()
        if self._recent and abs(measured - self._fit(time_s)[0]) > 2 * _NEAR:
            self._recent.clear()
        self._recent.append((time_s, measured))
        height, rise, rise_error = self._fit(time_s)

        # The range admits the rival paths that this frame supports, and where the frame alone would put the level.
        error, by_both = Z_90 * math.hypot(_NOISE, _BIAS), by_path * by_frame
        rivals = [
            height - error,
            height + error,
            *np.interp([0.05, 0.95], np.cumsum(by_both) / by_both.sum(), HEIGHTS),
            np.interp(0.5, np.cumsum(by_frame), HEIGHTS),
        ]
        low, height, high = np.clip([min(rivals), height, max(rivals)], 0, 1).tolist()
        rise_range = (rise - rise_error, rise + rise_error)
        return FilteredLevel(height, (low, high), rise, rise_range, support=float(near_path.sum()))

    def _advance(self, time_s: float, likelihoods: Floats) -> Floats:
        """Extend the paths by a frame's (source, level) likelihoods, and give the probability of each level."""
        scores = (np.log(likelihoods) - _STATIC_DISCOUNT * np.log(self._usual)).sum(axis=0)
        gap_s = time_s - self._recent[-1][0] if self._recent else math.inf
        # After a gap, the path says nothing of where the level is now.
        if self._path is None or gap_s > _LONGEST_GAP_S:
            self._path, self._usual = (
                LevelPath(np.log(likelihoods).sum(axis=0), _SPEEDS),
                np.tile(_EVEN, (2, 1)),
            )
        else:
            self._path.allow_jump(_JUMP_COST)
            self._path.advance(scores)
            self._usual += (1 - math.exp(-gap_s / _USUAL_S)) * (likelihoods - self._usual)
        totals = self._path.level_scores()
        weights = np.exp((totals - totals.max()) / _TEMPERATURE)
        return weights / weights.sum()

    def _fit(self, time_s: float) -> tuple[float, float, float]:
        """Give the recent levels' line at `time_s`, its slope, and half the width of the slope's range."""
        times_s, heights = np.array(self._recent).T
        centred_s = times_s - times_s.mean()
        squares = float(centred_s @ centred_s)
        if len(heights) < _FEWEST_FITTED or not squares:
            return float(heights[-1]), 0.0, Z_90 * 2 * _NEAR / _FITTED_S
        slope = float(centred_s @ heights) / squares
        height = float(heights.mean() + slope * (time_s - times_s.mean()))
        return height, slope, Z_90 * math.hypot(_NOISE / math.sqrt(squares), _LAG * slope)
