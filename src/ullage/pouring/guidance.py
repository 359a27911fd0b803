"""The ticks and words that guide a person between "ready" and "stop"."""

from __future__ import annotations

import math
from collections import deque
from enum import StrEnum, auto
from statistics import median

# "Nearly" is said once the readings agree that the stop is this near, which leaves about 1.5 s. It is withdrawn if
# the stop moves this far off again.
_NEARLY_S, _WITHDRAWN_S = 1.6, 2.2
# A word takes this long. With less time left, "stop" would only cut it off.
_WORD_S = 0.5
# One reading's time left is noisy, so the stop is expected at the median of this many, once there are enough.
_FORECASTS, _ENOUGH_FORECASTS = 9, 4
_TICK_EVERY_S, _NEARLY_TICK_EVERY_S = 0.5, 0.25
_UNHEARD_AFTER_S = 0.5


class Phase(StrEnum):
    """What the person is being told."""

    READY = auto()  # They may begin. No level has been heard yet.
    FILLING = auto()  # Slow ticks say "go on".
    NEARLY = auto()  # "Nearly" has been said, and the ticks are quick.
    UNHEARD = auto()  # The level is lost, and the ticks have ended.
    STOP = auto()


class Guidance:
    """Turns the time left until a stop into ticks, "nearly", and "go on", which takes "nearly" back.

    Attributes:
        since_s: When the first level was heard, or infinity.
    """

    def __init__(self) -> None:
        self.since_s = math.inf
        self._heard_s = self._tick_due_s = self._word_due_s = -math.inf
        self._is_near = False
        self._stops_s: deque[float] = deque(maxlen=_FORECASTS)

    def phase_at(self, time_s: float) -> Phase:
        """Tell what the person has been told by `time_s`."""
        if time_s < self.since_s:
            return Phase.READY
        if time_s - self._heard_s > _UNHEARD_AFTER_S:
            return Phase.UNHEARD
        return Phase.NEARLY if self._is_near else Phase.FILLING

    def advance(self, time_s: float, left_s: float) -> str | None:
        """Take the time left by a level that is heard and believed, and give the sound to play now, if any."""
        self.since_s, self._heard_s = min(self.since_s, time_s), time_s
        self._stops_s.append(time_s + left_s)
        if left_s > _WORD_S and time_s >= self._word_due_s and self._has_changed(time_s, left_s):
            self._is_near = not self._is_near
            self._tick_due_s = self._word_due_s = time_s + _WORD_S
            return "nearly" if self._is_near else "go-on"
        if time_s < self._tick_due_s or left_s == 0:
            return None
        self._tick_due_s = time_s + (_NEARLY_TICK_EVERY_S if self._is_near else _TICK_EVERY_S)
        return "tick"

    def _has_changed(self, time_s: float, left_s: float) -> bool:
        """Whether the newest reading and the recent ones agree that the stop has come near, or moved off."""
        if len(self._stops_s) < _ENOUGH_FORECASTS:
            return False
        expected_s = median(self._stops_s) - time_s
        if self._is_near:
            return min(left_s, expected_s) > _WITHDRAWN_S
        return max(left_s, expected_s) <= _NEARLY_S
