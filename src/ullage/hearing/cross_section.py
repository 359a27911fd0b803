"""Learns how far a millilitre raises the level, from a known flow and the levels that are heard."""

from __future__ import annotations

import math

from ullage.hearing.model import AIR_COLUMN, RISE
from ullage.hearing.spectrogram import Floats32

# The fit is to the levels heard over about this much rise.
_FIT_OVER_MM = 25.0
# Once the heard levels spread this far, the fit and the network's own rate of rise count alike.
_FIT_TRUSTED_AT_MM = 6.0


class CrossSection:
    """A running straight-line fit of the air column to the volume landed, in which narrow ranges count for more.

    Attributes:
        mm_per_ml: The rise that a millilitre causes near the present level; 0 until a level is heard.
    """

    def __init__(self) -> None:
        self.mm_per_ml = 0.0
        self._last_ml = self._weight = 0.0
        self._mean_ml = self._mean_mm = self._mean_rise = self._mean_flow = 0.0
        self._variance = self._covariance = 0.0

    def hear(self, estimate: Floats32, landed_ml: float, flow_ml_per_s: float) -> None:
        """Take an estimate with a usable level, all that had landed by then, and the flow that was landing."""
        low_mm, level_mm, high_mm = estimate[AIR_COLUMN].tolist()
        weight = 1 / (high_mm - low_mm + 2) ** 2
        risen_mm = self.mm_per_ml * (landed_ml - self._last_ml)
        self._last_ml = landed_ml
        self._weight = self._weight * math.exp(-risen_mm / _FIT_OVER_MM) + weight
        share = weight / self._weight

        off_ml, off_mm = landed_ml - self._mean_ml, level_mm - self._mean_mm
        self._mean_ml += share * off_ml
        self._mean_mm += share * off_mm
        self._mean_rise += share * (float(estimate[RISE, 1]) - self._mean_rise)
        self._mean_flow += share * (flow_ml_per_s - self._mean_flow)
        self._variance = (1 - share) * (self._variance + share * off_ml**2)
        self._covariance = (1 - share) * (self._covariance + share * off_ml * off_mm)
        self.mm_per_ml = self._best_mm_per_ml()

    def _best_mm_per_ml(self) -> float:
        """Begin from the heard rate of rise, and go over to the line's slope as the levels spread."""
        by_rise = max(self._mean_rise, 0.1) / self._mean_flow
        slope = -self._covariance / max(self._variance, 1e-6)
        by_fit = min(max(slope, by_rise / 2), 2 * by_rise)
        trust = self._variance / (self._variance + (_FIT_TRUSTED_AT_MM / by_rise) ** 2)
        return by_rise + trust * (by_fit - by_rise)
