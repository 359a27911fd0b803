"""Smooths the network's estimates from step to step, since a real level neither jitters nor is forgotten at once."""

from __future__ import annotations

import numpy as np

from ullage.hearing.estimates import heard_flow_ml_per_s
from ullage.hearing.model import AIR_COLUMN, POURED, QUANTITIES, RISE, RISEN, ROOM, Output
from ullage.hearing.spectrogram import STEP_S, Floats32

# The share of the way that the estimate moves towards a new one with a range as wide as its own.
_GAIN = 0.2
# The same for the full end of its range, towards a fuller one.
_DOUBT_GAIN = 0.3
# A level is carried through at most this many vague steps in a row.
_CARRIED_STEPS = 12
# A new range that misses the carried level by more than this is believed, and the smoothing begins afresh.
_AGREES_WITHIN_MM = 3.0

# How each point of each quantity changes with a millimetre of rise, which widens the range, and a millilitre.
_PER_MM = np.zeros((len(QUANTITIES), 3), np.float32)
_PER_MM[AIR_COLUMN] = -1.3, -1.0, -0.7
_PER_MM[RISEN] = 1
_PER_ML = np.zeros_like(_PER_MM)
_PER_ML[POURED] = 1
_PER_ML[ROOM] = -1


class Smoother:
    """Moves its estimate on at the heard rise, and pulls it towards each new one by how narrow that is."""

    def __init__(self) -> None:
        self._estimate: Floats32 | None = None
        self._vague_steps = 0

    def reset(self) -> None:
        """Forget the estimate, as when the flow stops."""
        self._estimate = None

    def update(self, output: Output) -> Floats32:
        """Take a step of a pour, and give its (quantities, 3) smoothed estimate."""
        heard, is_usable = output.estimate, output.has_usable_level
        self._vague_steps = 0 if is_usable else self._vague_steps + 1
        smoothed = None
        if self._estimate is not None and self._vague_steps <= _CARRIED_STEPS:
            smoothed = _pulled_towards(_moved_on(self._estimate), heard)
        if smoothed is None:
            self._estimate = heard if is_usable else None
            return heard
        if not is_usable:
            admit_fuller(smoothed, heard)
        self._estimate = smoothed
        return smoothed


def admit_fuller(carried: Floats32, vague: Floats32) -> None:
    """Stretch a carried estimate's range, in place, towards the full end of a vague one's, if that is fuller.

    A sign that the container is fuller than it seemed must not be smoothed away, since that is how it overflows.
    """
    carried[AIR_COLUMN, 0] += _DOUBT_GAIN * min(vague[AIR_COLUMN, 0] - carried[AIR_COLUMN, 0], 0)


def _moved_on(estimate: Floats32) -> Floats32:
    risen_mm = STEP_S * float(estimate[RISE, 1])
    poured_ml = STEP_S * heard_flow_ml_per_s(estimate)
    return np.maximum(estimate + risen_mm * _PER_MM + poured_ml * _PER_ML, 0)


def _pulled_towards(carried: Floats32, heard: Floats32) -> Floats32 | None:
    """Weigh the two estimates by the widths of their air columns' ranges. Give None if they disagree."""
    low_mm, level_mm, high_mm = carried[AIR_COLUMN].tolist()
    heard_low_mm, _, heard_high_mm = heard[AIR_COLUMN].tolist()
    if not heard_low_mm - _AGREES_WITHIN_MM <= level_mm <= heard_high_mm + _AGREES_WITHIN_MM:
        return None
    weight = _GAIN * ((high_mm - low_mm + 1) / (heard_high_mm - heard_low_mm + 1)) ** 2
    return carried + weight / (weight + 1 - _GAIN) * (heard - carried)
