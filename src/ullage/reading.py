"""What is known of a pour at one moment, by either sense."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Literal

Fault = Literal["dropped", "clipping", "invalid", "muted", "missing_cup"]
Range = tuple[float, float]

# A level is usable if its range is no wider than this, plus a share of the air column.
_WIDEST_RANGE_MM = 25.0
_WIDEST_RANGE_SHARE = 0.5


def is_usable_level(low_mm: Any, middle_mm: Any, high_mm: Any) -> Any:
    """Tell whether an air column's range is narrow enough to report and to steer by.

    The arguments are numbers, or arrays of one shape. A level that is NaN is not usable.
    """
    return high_mm - low_mm <= _WIDEST_RANGE_MM + _WIDEST_RANGE_SHARE * middle_mm


@dataclass(frozen=True, slots=True, kw_only=True)
class Measures:
    """The quantities that a `Reading` and a `Pour` share.

    Every range holds the truth nine times in ten, and what cannot be told is None.

    Attributes:
        air_column_mm: The distance from the rim down to the liquid.
        liquid_ml: The liquid in the container. It needs a container, or a start from empty.
        capacity_ml: What the container holds to the brim. It needs the same.
        fill: The liquid as a share of the capacity, from 0 to 1. It needs the same.
        room_ml: The volume of the air column. With no container it is heard, and is rough.
        rise_mm_per_s: How fast the level rises.
        flow_ml_per_s: How fast liquid lands in the container.
        mouth_mm: The width of the opening.
        poured_ml: The liquid added since the flow began, or since its last pause of a second or more. With a
            known flow, it is the sum of all that has landed since the listener was made or reset.
    """

    air_column_mm: float | None = None
    air_column_range_mm: Range | None = None
    liquid_ml: float | None = None
    liquid_range_ml: Range | None = None
    capacity_ml: float | None = None
    capacity_range_ml: Range | None = None
    fill: float | None = None
    fill_range: Range | None = None
    room_ml: float | None = None
    room_range_ml: Range | None = None
    rise_mm_per_s: float | None = None
    rise_range_mm_per_s: Range | None = None
    flow_ml_per_s: float | None = None
    mouth_mm: float | None = None
    mouth_range_mm: Range | None = None
    poured_ml: float | None = None
    poured_range_ml: Range | None = None


@dataclass(frozen=True, slots=True)
class Reading(Measures):
    """What is known at one moment of a stream.

    While nothing is pouring, the values are the last ones heard, and the rise and the flow are 0.

    Attributes:
        time_s: The length of the stream so far.
        pouring: Whether liquid is being poured into a container now.
        fault: Why the stream cannot be trusted, if it cannot.
        vague_air_column_mm: The likeliest air column while a pour's level is not yet usable, or while a sound is
            only likely to be a pour. It is not to be steered by.
        vague_range_mm: Its 90 % range, which may still rule out a full container, or warn of one.
        seen: Whether the level comes from sight. A seen level is the container's present one even while nothing
            is pouring, whereas a heard level that is only held may be that of another container.
        unheard_s: How long the level has been carried by a known flow alone, with no pour to be heard.
    """

    time_s: float
    pouring: bool = False
    fault: Fault | None = None
    vague_air_column_mm: float | None = field(default=None, kw_only=True)
    vague_range_mm: Range | None = field(default=None, kw_only=True)
    seen: bool = field(default=False, kw_only=True)
    unheard_s: float = field(default=0.0, kw_only=True)

    @property
    def has_usable_level(self) -> bool:
        """Whether there is an air column, with a range that is narrow enough to steer by."""
        if self.air_column_mm is None or self.air_column_range_mm is None:
            return False
        low_mm, high_mm = self.air_column_range_mm
        return bool(is_usable_level(low_mm, self.air_column_mm, high_mm))

    def time_until_s(self, *, air_column_mm: float) -> float | None:
        """Tell how long the level takes to reach `air_column_mm` at the present rise; 0 once it is there."""
        if self.air_column_mm is None or not self.rise_mm_per_s or self.rise_mm_per_s < 0:
            return None
        return max(0.0, self.air_column_mm - air_column_mm) / self.rise_mm_per_s

    def time_until_range_s(self, *, air_column_mm: float) -> Range | None:
        """Give the range of `time_until_s`, taking the errors of the level and of the rise as independent."""
        time_s = self.time_until_s(air_column_mm=air_column_mm)
        if time_s is None or not self.rise_mm_per_s:
            return None
        if self.air_column_range_mm is None or self.rise_range_mm_per_s is None:
            return None
        fullest_mm, emptiest_mm = self.air_column_range_mm
        slowest, fastest = self.rise_range_mm_per_s
        distance_mm = time_s * self.rise_mm_per_s

        def error_s(level_mm: float, rise_mm_per_s: float) -> float:
            assert self.rise_mm_per_s
            by_level_s = max(0.0, level_mm - air_column_mm) / self.rise_mm_per_s
            by_rise_s = distance_mm / max(rise_mm_per_s, 0.01)
            return math.hypot(by_level_s - time_s, by_rise_s - time_s)

        return max(0.0, time_s - error_s(fullest_mm, fastest)), time_s + error_s(emptiest_mm, slowest)
