"""Follows the level with a known flow as well as the sound, so that it goes on through silence and noise."""

from __future__ import annotations

import numpy as np

from ullage.geometry.container import Container, area_ml_per_mm
from ullage.geometry.unmeasured import Unmeasured
from ullage.hearing.cross_section import CrossSection
from ullage.hearing.level_tracker import POURING_LEVELS, Level
from ullage.hearing.model import AIR_COLUMN, MOUTH, PAUSE_S, POURED, RISE, RISEN, ROOM
from ullage.hearing.smoothing import admit_fuller
from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.reading import is_usable_level

# The 5 %, 50 % and 95 % points of the rise that a volume causes, as shares of the fitted one.
_SPREAD = np.array([0.8, 1.0, 1.2])
# The stream is missing the container if, for this long, no level is heard or it rises at under this share of the flow.
_NO_LEVEL_S = 5.0
_TOO_SLOW_S = 1.5
_TOO_SLOW_SHARE = 1 / 3
# A level that was heard only for a moment may be wrong, so none is carried for much longer than it was heard.
_CARRIED_PER_HEARD = 3
# The share of a shortfall in the rise that is still counted a step later. It fades in about two seconds.
_OVERDUE_KEPT = 0.97
# It counts only this near the brim. Further down it would just cost the level, and no spill is at stake.
_OVERDUE_MATTERS_MM = 25.0


class FlowTracker:
    """Corrects the sound's estimate with the liquid that is known to have landed.

    The flow moves the level, and the sound pulls it back by how narrow its range is. So a clear sound is followed as it
    is, and a faint or a drowned one barely counts.

    Attributes:
        level: What is known of the level.
        estimate: The (quantities, 3) estimate that goes with it. Its rise and its volume poured are those of the
            known flow.
        unheard_s: How long the flow has gone on with no pour to be heard.
    """

    def __init__(self, container: Container | None) -> None:
        self.level = Level.UNKNOWN
        self.estimate: Floats32 | None = None
        self._measured = None if isinstance(container, Unmeasured) else container
        self._landed_ml = 0.0
        self._still_s = 0.0
        self._begin_pour()

    def _begin_pour(self) -> None:
        self._began_ml = self._landed_ml
        self._carried: Floats32 | None = None
        self.unheard_s = 0.0
        self._heard_s = 0.0
        self._no_level_s = 0.0
        self._too_slow_s = 0.0
        self._risen_mm = 0.0
        self._overdue_mm = 0.0
        self._section = CrossSection()

    @property
    def missing(self) -> bool:
        """Whether the level fails to rise as the flow demands."""
        return not self._still_s and (self._no_level_s >= _NO_LEVEL_S or self._too_slow_s >= _TOO_SLOW_S)

    def update(self, landed_ml: float, flow_ml_per_s: float, level: Level, estimate: Floats32 | None) -> None:
        """Take a step: all that has landed, the flow that is landing, and what the sound alone tells."""
        if not flow_ml_per_s:
            self._stand_still()
            self._landed_ml = landed_ml
            return
        if self._still_s >= PAUSE_S:  # This may be another cup.
            self._begin_pour()
        self._still_s = 0.0
        added_ml = landed_ml - self._landed_ml
        self._landed_ml = landed_ml

        heard = estimate if level is Level.LIVE else None
        self.unheard_s = 0.0 if level in POURING_LEVELS else self.unheard_s + STEP_S
        self._no_level_s = self._no_level_s + STEP_S if heard is None else 0.0
        if heard is not None:
            self._heard_s += STEP_S
            self._learn(heard, flow_ml_per_s)
        if self._no_level_s > _CARRIED_PER_HEARD * self._heard_s:
            self._carried = None
        if self._carried is not None:
            before_mm = float(self._carried[AIR_COLUMN, 1])
            self._carried = self._moved(self._carried, added_ml, heard)
            if heard is not None:
                self._count_overdue(
                    added_ml / self._widest_ml_per_mm(heard), before_mm - self._carried[AIR_COLUMN, 1]
                )
            if level is Level.VAGUE and estimate is not None:
                admit_fuller(self._carried, estimate)
        elif heard is not None:
            self._carried = heard.copy()
            self._risen_mm = self._section.mm_per_ml * (landed_ml - self._began_ml)
        if self._carried is None:
            # Until the sound shows a container, nothing says that the liquid lands in one.
            self.level = Level.VAGUE if level is Level.VAGUE else Level.UNKNOWN
            self.estimate = estimate if level is Level.VAGUE else None
            return
        self.estimate = self._with_flow(self._carried, flow_ml_per_s)
        self.level = Level.LIVE if is_usable_level(*self.estimate[AIR_COLUMN].tolist()) else Level.VAGUE

    def _stand_still(self) -> None:
        self._still_s += STEP_S
        self.level = Level.HELD if self.level in (Level.LIVE, Level.HELD) else Level.UNKNOWN
        self.estimate = self.estimate if self.level is Level.HELD else None

    def _learn(self, heard: Floats32, flow_ml_per_s: float) -> None:
        """Refine how far a millilitre raises the level, and check that it does rise."""
        self._section.hear(heard, self._landed_ml, flow_ml_per_s)
        heard_ml_per_s = heard[RISE, 1] * self._widest_ml_per_mm(heard)
        too_slow = heard_ml_per_s < _TOO_SLOW_SHARE * flow_ml_per_s
        self._too_slow_s = self._too_slow_s + STEP_S if too_slow else 0.0

    def _count_overdue(self, least_mm: float, risen_mm: float) -> None:
        """Add up how much less the level has lately risen than the flow must raise it where the container is widest.

        A level that stalls so is being masked, and the container may be that much fuller than it sounds.
        """
        self._overdue_mm = max(_OVERDUE_KEPT * self._overdue_mm + least_mm - float(risen_mm), 0.0)

    def _widest_ml_per_mm(self, heard: Floats32) -> float:
        if self._measured is not None:
            return 1 / self._mm_per_ml_at(float(heard[AIR_COLUMN, 2]))
        at_mouth = area_ml_per_mm(heard[MOUTH, 1])
        above = heard[ROOM, 1] / max(heard[AIR_COLUMN, 1], 5)
        below = heard[POURED, 1] / max(heard[RISEN, 1], 5)
        return float(max(at_mouth, above, below))

    def _mm_per_ml_at(self, air_column_mm: float) -> float:
        if self._measured is None:
            return self._section.mm_per_ml
        return 1 / area_ml_per_mm(max(self._measured.diameter_mm(air_column_mm), 5))

    def _moved(self, carried: Floats32, added_ml: float, heard: Floats32 | None) -> Floats32:
        """Raise the level by `added_ml`, and pull it towards the one that is `heard`."""
        risen_mm = added_ml * self._mm_per_ml_at(float(carried[AIR_COLUMN, 1]))
        levels_mm = carried[AIR_COLUMN] - risen_mm * _SPREAD[::-1]
        rooms_ml = carried[ROOM] - added_ml
        self._risen_mm += risen_mm
        moved = (carried if heard is None else heard).copy()
        if heard is not None:
            low_mm, _, high_mm = heard[AIR_COLUMN].tolist()
            # A carried level that the sound rules out is no surer than the gap between them.
            ruled_out_by_mm = max(low_mm - levels_mm[1], levels_mm[1] - high_mm)
            carried_width_mm = max(levels_mm[2] - levels_mm[0], ruled_out_by_mm)
            heard_width_mm = high_mm - low_mm
            gain = min(0.5 * (carried_width_mm / max(heard_width_mm, 0.1)) ** 4, 1)
            levels_mm += gain * (heard[AIR_COLUMN] - levels_mm)
            rooms_ml += gain * (heard[ROOM] - rooms_ml)
        moved[AIR_COLUMN] = np.maximum(levels_mm, 0)
        moved[ROOM] = np.maximum(rooms_ml, 0)
        return moved

    def _with_flow(self, carried: Floats32, flow_ml_per_s: float) -> Floats32:
        estimate = carried.copy()
        if estimate[AIR_COLUMN, 0] < _OVERDUE_MATTERS_MM:
            estimate[AIR_COLUMN, 0] = max(estimate[AIR_COLUMN, 0] - self._overdue_mm, 0)
        rise_mm_per_s = flow_ml_per_s * self._mm_per_ml_at(float(carried[AIR_COLUMN, 1]))
        estimate[RISE] = rise_mm_per_s * _SPREAD
        estimate[RISEN] = self._risen_mm * _SPREAD
        estimate[POURED] = self._landed_ml - self._began_ml
        return estimate
