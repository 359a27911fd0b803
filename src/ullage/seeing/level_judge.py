"""Decides, frame by frame, whether a watched level is seen well enough to be given."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from ullage.geometry.container import Floats
from ullage.seeing.level_filter import HEIGHTS, FilteredLevel

# Probabilities that spread over more of the height than this mean that something covers the surface.
_WIDEST_SPREAD = 0.33
# Behind a sleeve, a level is still given while it has this support, and moves by this many heights a second.
_LEAST_SUPPORT, _MOVES_ABOVE = 0.25, 0.03
# A level whose range spans more of the height than this is not given.
_WIDEST_RANGE = 0.5
# Once something has come in front, a line that is left in view can pass for the surface. So a level that is farther
# than this from the last one has to be seen moving, or to spread this little in this many frames.
_SAME_LEVEL, _SHARP_SPREAD, _SHARP_FRAMES = 0.15, 0.2, 6


class LevelJudge:
    """Judges the levels of one container.

    The frames take turns at two views, and a covered surface can look clear in one of them. So no single frame decides.
    """

    def __init__(self) -> None:
        self._spreads: deque[float] = deque(maxlen=_SHARP_FRAMES)
        self._stirred_frames = 0
        self._last_height = math.inf
        self._needs_confirming = False

    def stands_out(
        self, level: FilteredLevel, by_reader: Floats, *, has_motion: bool, is_disturbed: bool
    ) -> bool:
        """Take a frame's level, and tell whether it may be given.

        Args:
            level: The filter's level.
            by_reader: The reader's probability of each of `HEIGHTS`.
            has_motion: Whether the picture's changes counted toward the level.
            is_disturbed: Whether much of the view has just changed at once.
        """
        self._spreads.append(_spread(by_reader))
        is_stirred = has_motion and level.support > _LEAST_SUPPORT
        self._stirred_frames = self._stirred_frames + 1 if is_stirred else 0
        is_clear = max(list(self._spreads)[-2:]) <= _WIDEST_SPREAD
        is_moving = self._stirred_frames >= 2 and abs(level.rise_per_s) > _MOVES_ABOVE
        low, high = level.height_range

        self._needs_confirming |= is_disturbed
        is_same = abs(level.height - self._last_height) < _SAME_LEVEL
        is_confirmed = not self._needs_confirming or is_same or max(self._spreads) < _SHARP_SPREAD
        if high - low >= _WIDEST_RANGE or not (is_moving or (is_clear and is_confirmed)):
            return False
        self._last_height, self._needs_confirming = level.height, False
        return True


def _spread(probabilities: Floats) -> float:
    """Give the width, as a share of the height, of an even distribution with the same entropy.

    Unlike a range, it stays small when there are two sharp lines to choose from, which the filter can do.
    """
    entropy = -probabilities @ np.log(probabilities)
    return math.exp(entropy) * float(HEIGHTS[0] - HEIGHTS[1])
