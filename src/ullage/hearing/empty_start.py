"""The fill of an unmeasured container that was empty when the pouring began."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import numpy as np

from ullage.geometry.container import Container
from ullage.geometry.unmeasured import SeenShape, Unmeasured
from ullage.hearing.model import AIR_COLUMN, POURED, RISEN, ROOM
from ullage.hearing.spectrogram import Floats32

# What the heard room is off by, nine times in ten, as a share of itself, apart from the error of the level.
_SHAPE_ERROR = 0.15
_BREAKS_KEPT = 8
_SURELY_NOT_EMPTY = 0.1


def known_empty(container: Container | None) -> Container | None:
    """Note on a container from a photo that it starts empty, which helps to size it by ear.

    One that is seen to hold liquid keeps its fill, since that is the safer of the two to believe.
    """
    if not isinstance(container, Unmeasured):
        return container
    if isinstance(container, SeenShape) and container.seen_fill_range[0] > _SURELY_NOT_EMPTY:
        return container
    return SeenShape(container.profile, container.scale_spread, seen_fill=0.0, seen_fill_range=(0.0, 0.0))


class EmptyStart:
    """Adds up the pours into one container. What was poured is the liquid, and with the room above it, the capacity.

    If the container was in fact part-full, the fill is the share of the room that it had. So a pour to 80 % ends fuller
    than that, but below the rim.
    """

    def __init__(self) -> None:
        self._depth_mm: float | None = None
        # The air column at each recent break in the flow, and the 5 %, 50 % and 95 % points of the liquid then.
        self._breaks: deque[tuple[float, Floats32]] = deque(maxlen=_BREAKS_KEPT)

    def mark_break(self, estimate: Floats32) -> None:
        """Note that the flow has stopped, given the estimate at that moment."""
        self._breaks.append((float(estimate[AIR_COLUMN, 1]), self._liquid_ml(estimate)))
        if self._depth_mm is None:
            self._depth_mm = _start_mm(estimate)

    def fields(self, estimate: Floats32) -> dict[str, Any]:
        """Give the liquid, the capacity and the fill, as fields of `Measures`, for an estimate of the present pour."""
        least_ml, liquid_ml, most_ml = self._liquid_ml(estimate).tolist()
        least_room_ml, room_ml, most_room_ml = estimate[ROOM].tolist()
        capacity_ml = max(liquid_ml + room_ml, 1.0)
        fill = liquid_ml / capacity_ml
        # A mouth that is misheard scales the liquid and the room alike, so the fill errs only with the level.
        low_mm, level_mm, high_mm = estimate[AIR_COLUMN].tolist()
        ml_per_mm = room_ml / max(level_mm, 1.0)
        by_shape = _SHAPE_ERROR * fill * (1 - fill)
        emptier = math.hypot((high_mm - level_mm) * ml_per_mm / capacity_ml, by_shape)
        fuller = math.hypot((level_mm - low_mm) * ml_per_mm / capacity_ml, by_shape)
        return {
            "liquid_ml": liquid_ml,
            "liquid_range_ml": (least_ml, most_ml),
            "capacity_ml": capacity_ml,
            "capacity_range_ml": (
                min(least_ml + least_room_ml, capacity_ml),
                max(most_ml + most_room_ml, capacity_ml),
            ),
            "fill": fill,
            "fill_range": (max(fill - emptier, 0.0), min(fill + fuller, 1.0)),
        }

    def _liquid_ml(self, estimate: Floats32) -> Floats32:
        """An estimate counts from the bottom, or from a break that was long enough. Its starting level tells which."""
        if self._depth_mm is None:
            return estimate[POURED]
        start_mm = _start_mm(estimate)
        origins = [(self._depth_mm, np.zeros(3, np.float32)), *self._breaks]
        _, earlier_ml = min(origins, key=lambda origin: abs(origin[0] - start_mm))
        return earlier_ml + estimate[POURED]


def _start_mm(estimate: Floats32) -> float:
    return float(estimate[AIR_COLUMN, 1] + estimate[RISEN, 1])
