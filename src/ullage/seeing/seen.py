"""One container of a photo, and the questions that it can answer."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from ullage.geometry.answer import Answer
from ullage.geometry.classes import POUR_STEPS
from ullage.geometry.container import Container, Floats
from ullage.geometry.ranges import Z_90
from ullage.geometry.tilt import Tilt
from ullage.seeing.scale import Setting
from ullage.seeing.section import Box, Point

Ring = tuple[Point, ...]


@dataclass(frozen=True)
class Fit:
    """Whether one container's content fits into the room left in another.

    `margin_ml` is the room that would remain, negative for an overflow. The answer is yes or no only if all of
    the margin's 90 % range agrees. `reason` says why it is "can't tell".
    """

    answer: Answer
    margin_ml: float | None
    margin_range_ml: tuple[float, float] | None
    reason: str | None = None


@dataclass(frozen=True)
class SeenContainer:
    """Positions are (x, y) pixels of the upright photo, and ranges hold the truth nine times in ten.

    `fill` is a share of the capacity, and `liquid_line_px` the row of the surface's centre. Where the content
    cannot be seen, they and the other measures of the liquid are None, and `reason` says why.
    `shape` is the interior at its likeliest size, and `scale_spread` the standard deviation of that size's log.
    `volume_class` (1–10) and `content_class` (1–6) are the paper's. The rings lie on the inner wall;
    they are None for a container that is not upright.
    """

    box: Box
    kind: str
    capacity_ml: float
    capacity_range_ml: tuple[float, float]
    fill: float | None
    fill_range: tuple[float, float] | None
    liquid_ml: float | None
    liquid_line_px: float | None
    reason: str | None
    volume_class: int
    content_class: int
    opaque: bool
    covered: bool
    upright: bool
    scale_spread: float
    shape: Container = field(repr=False)
    outline_px: Ring = field(repr=False)
    rim_px: Ring | None = field(repr=False)
    base_px: Ring | None = field(repr=False)
    surface_px: Ring | None = field(repr=False)
    _setting: Setting = field(repr=False, compare=False)

    def fits_into(self, other: SeenContainer | Container) -> Answer:
        """Whether all of its content fits into the room left in `other`. A plain `Container` counts as empty."""
        return self.fit(other).answer

    def fit(self, other: SeenContainer | Container) -> Fit:
        """`fits_into`, with the margin."""
        if self.liquid_ml is None:
            return Fit(Answer.CANT_TELL, None, None, f"the source's content cannot be seen: {self.reason}")
        size, level, other_size, other_level = _normal_draws()
        capacity_ml, fill = self._drawn(size, level)
        if isinstance(other, Container):
            room_ml, rooms_ml = other.capacity_ml, np.array(other.capacity_ml)
        elif other.liquid_ml is None:
            return Fit(Answer.CANT_TELL, None, None, f"the target's content cannot be seen: {other.reason}")
        else:
            shared = 9 * self._setting.shared_variance(other._setting)
            alike = min(shared / max(self._capacity_spread * other._capacity_spread, 1e-9), 0.95)
            other_ml, other_fill = other._drawn(
                alike * size + math.sqrt(1 - alike**2) * other_size, other_level
            )
            room_ml, rooms_ml = other.capacity_ml - other.liquid_ml, other_ml * (1 - other_fill)
        low, high = np.percentile(rooms_ml - capacity_ml * fill, (5, 95)).tolist()
        answer = Answer.above_zero(low, high)
        reason = "it is too close to call" if answer is Answer.CANT_TELL else None
        return Fit(answer, room_ml - self.liquid_ml, (low, high), reason)

    def after_tilt(self, tilt_deg: float, *, steps: int = POUR_STEPS, uncovered: bool = False) -> Tilt:
        """What remains at `steps` moments of a slow tilt from upright. `uncovered` takes its lid or cap off first."""
        if self.fill is None:
            return Tilt.unknown(f"its content cannot be seen: {self.reason}", tilt_deg, steps=steps)
        if self.covered and not uncovered:
            return Tilt.unknown("it has a lid or a cap on", tilt_deg, steps=steps)
        return Tilt.of(self.shape, self.fill, tilt_deg, steps=steps)

    @property
    def _capacity_spread(self) -> float:
        return math.log(self.capacity_range_ml[1] / self.capacity_ml) / Z_90

    def _drawn(self, size: Floats, level: Floats) -> tuple[Floats, Floats]:
        """Capacities and fills that follow its ranges, from standard normal draws."""
        fill, (low, high) = self.fill or 0.0, self.fill_range or (0.0, 1.0)
        fills = fill + level / Z_90 * np.where(level < 0, fill - low, high - fill)
        return self.capacity_ml * np.exp(self._capacity_spread * size), fills.clip(0, 1)


@cache
def _normal_draws() -> Floats:
    """Always the same, so that one question has one answer."""
    return np.random.default_rng(0).standard_normal((4, 4_000))
