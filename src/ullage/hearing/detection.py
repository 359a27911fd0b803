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
    """A cumulative-sum test. Each step adds how far its log-odds of a pour are above `bar`, until there is `enough`."""

    bar: float
    enough: float


# A new pour must be surer than one that resumes, or than one whose flow is known to be on.
_TESTS = {Phase.IDLE: _Test(2.0, 4.0), Phase.GAP: _Test(1.8, 3.0)}
_TEST_WITH_A_FLOW_ON = _Test(0.0, 1.0)
# Noises seldom have a clear resonance, so a usable level adds to the log-odds.
_FOR_A_LEVEL = 1.0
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

    def update(self, output: Output, *, expected: bool = False) -> Phase:
        """Take what the network tells of this step, and whether a flow is known to be on."""
        if self._hears_a_pour(output, expected):
            self._evidence = 0.0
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
        test = _TEST_WITH_A_FLOW_ON if expected else _TESTS[self.phase]
        log_odds = math.log((output.pouring + 1e-6) / (1 - output.pouring + 1e-6))
        if output.has_usable_level:
            log_odds += _FOR_A_LEVEL
        self._evidence = max(self._evidence + min(log_odds - test.bar, _MOST_IN_A_STEP), 0.0)
        return self._evidence >= test.enough and output.pouring > LIKELY_ABOVE
