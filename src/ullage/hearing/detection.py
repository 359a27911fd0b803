"""Decides, from the network's probability, whether liquid is being poured now."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

from ullage.hearing.model import PAUSE_S, Output
from ullage.hearing.spectrogram import STEP_S

# Anything shorter is a knock or a clink.
SHORTEST_POUR_S = 0.5
# Above this probability a sound may be a pour, and a pour that has begun goes on.
LIKELY_ABOVE = 0.45


class Phase(Enum):
    """Where a stream stands. A `GAP` is a break in a pour that is too short to end it."""

    IDLE = auto()
    POURING = auto()
    GAP = auto()


class _Test(NamedTuple):
    """A cumulative-sum test. Each step adds how far its log-odds of a pour are above `bar`, until there is `enough`.

    A usable level adds `for_a_level` to the log-odds.
    """

    bar: float
    enough: float
    for_a_level: float


# Noises seldom have a clear resonance. But after a pour the network remembers its level, which is then no evidence.
_BEGINNING = _Test(bar=2.0, enough=4.0, for_a_level=1.0)
_RESUMING = _Test(bar=2.6, enough=3.0, for_a_level=0.0)
_WITH_A_FLOW_ON = _Test(bar=0.0, enough=1.0, for_a_level=1.0)
# A knock can be very convincing for one step.
_MOST_IN_A_STEP = 3.0


class PourDetector:
    """A state machine with hysteresis, which takes one step of the spectrogram at a time.

    Attributes:
        phase: The present phase.
        pouring_s: How long this pour has been heard, its gaps aside; 0 when idle.
        quiet_s: How long it is since a pour was heard.
    """

    def __init__(self) -> None:
        self.phase = Phase.IDLE
        self.pouring_s = 0.0
        self.quiet_s = 0.0
        self._evidence = 0.0
        self._has_heard_a_pour = False

    def update(self, output: Output, *, expected: bool = False) -> Phase:
        """Take what the network tells of this step, and whether a flow is known to be on."""
        if self._hears_a_pour(output, expected):
            self._evidence = 0.0
            self._has_heard_a_pour = True
            self.phase = Phase.POURING
            self.pouring_s += STEP_S
            self.quiet_s = 0.0
            return self.phase
        self.quiet_s += STEP_S
        if self.phase is Phase.POURING:
            self.phase = Phase.GAP
        elif self.quiet_s >= PAUSE_S:
            self.phase = Phase.IDLE
            self.pouring_s = 0.0
        return self.phase

    def _hears_a_pour(self, output: Output, expected: bool) -> bool:
        if self.phase is Phase.POURING:
            return output.pouring > LIKELY_ABOVE
        test = _RESUMING if self._has_heard_a_pour else _BEGINNING
        if expected:
            test = _WITH_A_FLOW_ON
        log_odds = math.log((output.pouring + 1e-6) / (1 - output.pouring + 1e-6))
        if output.has_usable_level:
            log_odds += test.for_a_level
        self._evidence = max(self._evidence + min(log_odds - test.bar, _MOST_IN_A_STEP), 0.0)
        return self._evidence >= test.enough and output.pouring > LIKELY_ABOVE
