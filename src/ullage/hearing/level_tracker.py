"""Decides, step by step, whether the network's estimate is reported, withheld, or replaced by an earlier one."""

from __future__ import annotations

from enum import Enum, auto

from ullage.hearing.detection import LIKELY_ABOVE, SHORTEST_POUR_S, Phase
from ullage.hearing.model import AIR_COLUMN, PAUSE_S, Output
from ullage.hearing.smoothing import Smoother
from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.hearing.stream import Step
from ullage.reading import is_usable_level

# As a pour's sound dies away the estimate drifts. The level that is held is the last one that was surely heard.
_SURELY_POURING_ABOVE = 0.85
# Each step adds how far its probability of a diversion is above the bar. So a clear one is found in three steps.
_DIVERTED_BAR, _DIVERTED_ENOUGH = 0.25, 1.6
# A sink is about as loud as a cup. A sound that is this much louder than the pour has been may only be drowning it.
_DROWNS_ABOVE_DB = 12.0
_USUAL_LOUDNESS_RATE = 0.02


class Level(Enum):
    """What is known of the level."""

    UNKNOWN = auto()
    VAGUE = auto()  # A pour is heard, but the range is too wide to steer by.
    LIVE = auto()
    HELD = auto()  # Nothing is pouring, and the level is that of the last pour.


POURING_LEVELS = (Level.VAGUE, Level.LIVE)


class LevelTracker:
    """A state machine over `Level`.

    Attributes:
        level: The present state.
        estimate: The (quantities, 3) estimate that goes with it; None while the level is unknown.
        tentative: The estimate of a sound that is likely to be a pour, but is not yet reported as one.
        is_drowned: Whether the last step was so much louder than the pour has been that it may hide it.
    """

    def __init__(self) -> None:
        self.level = Level.UNKNOWN
        self.estimate: Floats32 | None = None
        self.tentative: Floats32 | None = None
        self.is_drowned = False
        self._smoother = Smoother()
        self._kept: Floats32 | None = None
        self._vague_s = 0.0
        self._diversion_evidence = 0.0
        self._usual_db = 0.0

    @property
    def diverted(self) -> bool:
        """Whether the stream was filling a container, and can now be heard to land elsewhere."""
        return self._diversion_evidence >= _DIVERTED_ENOUGH

    def update(self, step: Step) -> None:
        """Take the next step."""
        output = step.output
        loudness_db = step.loudness_db
        self.is_drowned = self._kept is not None and loudness_db > self._usual_db + _DROWNS_ABOVE_DB
        self._weigh_diversion(output)
        heard = None
        if output.pouring > LIKELY_ABOVE:
            heard = self._smoother.update(output)
        else:
            self._smoother.reset()
        if heard is None or step.phase is not Phase.POURING:
            self.level = Level.UNKNOWN if self._kept is None else Level.HELD
            self.estimate, self.tentative = self._kept, heard
            return

        self.estimate, self.tentative = heard, None
        if is_usable_level(*heard[AIR_COLUMN].tolist()):
            self.level = Level.LIVE
            # A knock or a clink can pass for a pour for a moment, and must leave no level behind.
            if step.pouring_s > SHORTEST_POUR_S and output.pouring > _SURELY_POURING_ABOVE:
                rate = 1 if self._kept is None else _USUAL_LOUDNESS_RATE
                self._usual_db += rate * (loudness_db - self._usual_db)
                self._kept = heard
                self._vague_s = 0.0
            return
        # This may be another cup, so the last level is withheld. If that lasts, the level is out of date.
        self.level = Level.VAGUE
        self._vague_s += STEP_S
        if min(self._vague_s, step.pouring_s) > PAUSE_S:
            self._kept = None

    def _weigh_diversion(self, output: Output) -> None:
        above_bar = output.diverted - _DIVERTED_BAR
        if self._kept is None or output.pouring > _SURELY_POURING_ABOVE:
            self._diversion_evidence = 0.0
        elif above_bar <= 0 or not self.is_drowned:
            self._diversion_evidence = min(max(self._diversion_evidence + above_bar, 0.0), _DIVERTED_ENOUGH)
