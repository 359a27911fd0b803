"""Tells a quiet room from a lasting noise and from a dead microphone. To the listener, all are "not pouring"."""

from __future__ import annotations

import math
from collections import deque

from ullage.hearing.spectrogram import BANDS_HZ, STEP_S, Floats32

_BANDS = BANDS_HZ > 1_000
# A microphone may fade in, and its first moments are then no measure of the room.
_FADE_IN_S = 0.25
# A sound differs from the room's if it is this much louder or quieter.
_MARGIN_DB = 10.0
# Speech has gaps and splashing has none, so a gap takes back several times its own length.
_GAP_WEIGHT = 3
# A converter with no microphone on it gives a constant, or flickers in the last of its 16 bits: less than this.
_DEAD_DB = -113.0
_DEAD_STEPS = 3


class Loudness:
    """Compares a stream's sound with the room's, which is its quietest moment so far.

    Attributes:
        loud_s: How long the sound has stayed well above the room's.
    """

    def __init__(self) -> None:
        self.loud_s = 0.0
        self._heard_s = 0.0
        self._room_db = math.inf
        # These steps do not count as the room yet. The oldest may be the one in which a microphone died.
        self._recent_db: deque[float] = deque()

    def feed(self, power_db: Floats32) -> None:
        """Take a row of the spectrogram, in decibels."""
        self._heard_s += STEP_S
        if self._heard_s <= _FADE_IN_S:
            return
        level_db = float(power_db[_BANDS].mean())
        self._recent_db.append(level_db)
        if len(self._recent_db) > _DEAD_STEPS + 1:
            self._room_db = min(self._room_db, self._recent_db.popleft())
        if level_db > min(self._room_db, *self._recent_db) + _MARGIN_DB:
            self.loud_s += STEP_S
        else:
            self.loud_s = max(0.0, self.loud_s - _GAP_WEIGHT * STEP_S)

    @property
    def is_dead(self) -> bool:
        """Whether the sound has fallen well below the room's, to that of a converter with nothing on it."""
        if len(self._recent_db) <= _DEAD_STEPS:
            return False
        return max(list(self._recent_db)[-_DEAD_STEPS:]) < min(_DEAD_DB, self._room_db - _MARGIN_DB)
