"""One container of a photo, and the questions that it can answer."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np

from ullage.errors import SettingError
from ullage.geometry.answer import Answer
from ullage.geometry.classes import POUR_STEPS, content_class
from ullage.geometry.container import Container, Floats
from ullage.geometry.ranges import WIDTH_OF_90, Z_90
from ullage.geometry.tilt import Tilt
from ullage.seeing.appearance import Appearance
from ullage.seeing.level import SeenLevel, is_readable
from ullage.seeing.pose import Pose
from ullage.seeing.scale import ScaleSource, SceneScale
from ullage.seeing.section import Box, Point, Section

Ring = tuple[Point, ...]

_COVERED = "has a lid or a cap on"
_SOURCE, _TARGET = "the container to pour from", "the container to pour into"
# Each keyword of `assuming`, in a user's words.
_AMOUNTS = {
    "fill": ("a fill", "{:.0%}"),
    "liquid_ml": ("the content of this container", "{:.0f} mL"),
    "air_column_mm": ("the air column of this container", "{:.0f} mm"),
}
# The errors of two capacities are never more alike than this, since each has its own error of shape.
_MOST_CORRELATION = 0.95


@dataclass(frozen=True)
class Fit:
    """Whether one container's content fits into the room left in another.

    Attributes:
        answer: Yes or no only if all of the margin's range agrees.
        margin_ml: The room that would remain, negative for an overflow. None if either content is unknown.
        margin_range_ml: Its 90 % range.
        reason: Why the answer is "can't tell".
        needs: What you could say to settle it: the source's "fill", the target's ("other_fill"), or "uncovered".
    """

    answer: Answer
    margin_ml: float | None
    margin_range_ml: tuple[float, float] | None
    reason: str | None = None
    needs: Literal["fill", "other_fill", "uncovered"] | None = None


@dataclass(frozen=True)
class SeenContainer:
    """A container in a photo. Positions are (x, y) pixels of the upright photo, and ranges are 90 % ranges.

    Attributes:
        box: (x1, y1, x2, y2) around it.
        kind: Such as "glass" or "bottle"; "unknown" if the box holds no container.
        capacity_ml: What it holds when filled to the brim.
        capacity_range_ml: The range of that.
        fill: The liquid as a share of the capacity. Where the content cannot be seen, this and the other
            measures of the liquid are None.
        fill_range: The range of the fill.
        liquid_ml: The liquid in it.
        liquid_line_px: The row of the surface's centre.
        reason: Why the content cannot be seen.
        volume_class: The class of its capacity in See the Glass Half Full, 1 to 10.
        content_class: The class of its fill there, 1 to 6.
        opaque: Whether its wall hides the content.
        covered: Whether it has a lid or a cap on.
        upright: Whether it stands with its mouth up.
        scale_spread: The standard deviation of the log of its size: about 0.2 for a guess, 0.02 for depth.
        scale_source: What did most to fix its size: "prior" (the usual size for its shape), "size" (one that
            you gave), "depth", "marker", "ruler", or "neighbour" (one of those, carried along the table).
        true_scale: Whether its size was measured, to 7 % or better.
        scale_reason: Why the ruler, marker or depth image that was given does not give it a true scale.
        outer_height_mm: From the table to the rim, without a lid.
        outer_top_diameter_mm: Across the mouth, with the wall.
        pose: Where it stands. None unless it is upright, its scale is true and the focal length is known.
        shape: The interior at its likeliest size.
        outline_px: Its silhouette.
        rim_px: The ring at its mouth, on the inner wall. None if it is not upright.
        base_px: The ring at its inner base. None if it is not upright.
        surface_px: The ring at the liquid's surface.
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
    scale_source: ScaleSource
    true_scale: bool
    scale_reason: str | None
    outer_height_mm: float
    outer_top_diameter_mm: float
    pose: Pose | None
    shape: Container = field(repr=False)
    outline_px: Ring = field(repr=False)
    rim_px: Ring | None = field(repr=False)
    base_px: Ring | None = field(repr=False)
    surface_px: Ring | None = field(repr=False)
    _appearance: Appearance = field(repr=False, compare=False)
    _scene_scale: SceneScale = field(repr=False, compare=False)
    _told_ml: float | None = field(default=None, repr=False, compare=False)

    @property
    def _section(self) -> Section | None:
        return self._appearance.section if is_readable(self._appearance) else None

    def assuming(
        self,
        *,
        fill: float | None = None,
        liquid_ml: float | None = None,
        air_column_mm: float | None = None,
        covered: bool | None = None,
    ) -> SeenContainer:
        """Give a copy with what you know of it in place of what the photo shows.

        A container that is not upright stays "can't tell", since its shape could not be read.

        Args:
            fill: Its content as a share of the capacity; 0 if it is empty.
            liquid_ml: Its content as a volume, in place of `fill`.
            air_column_mm: The distance from its rim down to the surface, in place of `fill`.
            covered: Whether it has a lid or a cap on.

        Raises:
            SettingError: More than one amount is given, or one that the container cannot hold.
        """
        told = self if covered is None else replace(self, covered=covered)
        amounts = {"fill": fill, "liquid_ml": liquid_ml, "air_column_mm": air_column_mm}
        given = {name: amount for name, amount in amounts.items() if amount is not None}
        if len(given) > 1:
            raise SettingError(f"give only one of {', '.join(amounts)}")
        if not given or self._section is None:
            return told

        ((name, amount),) = given.items()
        # At its smallest and at its largest, the same volume or air column is another share of it.
        sizes = [
            (each_ml / self.capacity_ml) ** (1 / 3) for each_ml in (*self.capacity_range_ml, self.capacity_ml)
        ]
        most = {
            "fill": 1,
            "liquid_ml": self.capacity_range_ml[1],
            "air_column_mm": sizes[1] * self.shape.height_mm,
        }
        if not 0 <= amount <= most[name]:
            what, form = _AMOUNTS[name]
            raise SettingError(
                f"{what} can be from 0 to {form.format(most[name])}, not {form.format(amount)}"
            )
        if name == "air_column_mm":
            fills = [self.shape.fill(amount / size) for size in sizes]
        elif name == "liquid_ml":
            fills = [min(amount / (size**3 * self.capacity_ml), 1.0) for size in sizes]
        else:
            fills = [float(amount)] * 3
        level_share = 1 - self.shape.air_column_mm(fill=fills[2]) / self.shape.height_mm
        told = _with_content(told, self._section.along(level_share), min(fills), fills[2], max(fills))
        return replace(told, liquid_ml=told.liquid_ml if liquid_ml is None else liquid_ml, _told_ml=liquid_ml)

    def fits_into(self, other: SeenContainer | Container, *, uncovered: bool = False) -> Answer:
        """Tell whether all of its content fits into the room left in `other`, as `fit` does."""
        return self.fit(other, uncovered=uncovered).answer

    def fit(self, other: SeenContainer | Container, *, uncovered: bool = False) -> Fit:
        """Tell whether all of its content fits into the room left in `other`, and by what margin.

        Args:
            other: The container to pour into. A plain `Container` counts as empty.
            uncovered: Take any lid or cap off both first. Otherwise a covered container is "can't tell".
        """
        if self.liquid_ml is None:
            reason = _said_of(_SOURCE, self.reason)
            return Fit(Answer.CANT_TELL, None, None, reason, "fill" if self._section else None)
        size, level, other_size, other_level = _normal_draws()
        covered = [_SOURCE] * self.covered
        if isinstance(other, Container):
            room_ml, rooms_ml = other.capacity_ml, np.array(other.capacity_ml)
        elif other.liquid_ml is None:
            reason = _said_of(_TARGET, other.reason)
            return Fit(Answer.CANT_TELL, None, None, reason, "other_fill" if other._section else None)
        else:
            correlation = self._capacity_correlation(other)
            other_size = correlation * size + math.sqrt(1 - correlation**2) * other_size
            capacities_ml, liquids_ml = other._drawn_ml(other_size, other_level)
            room_ml, rooms_ml = other.capacity_ml - other.liquid_ml, capacities_ml - liquids_ml
            covered += [_TARGET] * other.covered

        low, high = np.percentile(rooms_ml - self._drawn_ml(size, level)[1], (5, 95)).tolist()
        fit = Fit(Answer.above_zero(low, high), room_ml - self.liquid_ml, (low, high))
        if covered and not uncovered:
            return replace(fit, answer=Answer.CANT_TELL, reason=f"{covered[0]} {_COVERED}", needs="uncovered")
        return replace(fit, reason="it is too close to call") if fit.answer is Answer.CANT_TELL else fit

    def after_tilt(self, tilt_deg: float, *, steps: int = POUR_STEPS, uncovered: bool = False) -> Tilt:
        """Tell what remains at `steps` moments of a slow tilt from upright. `uncovered` takes any lid off first."""
        if self.fill is None:
            return Tilt.unknown(
                str(self.reason), tilt_deg, steps=steps, needs="fill" if self._section else None
            )
        if self.covered and not uncovered:
            return Tilt.unknown(f"it {_COVERED}", tilt_deg, steps=steps, needs="uncovered")
        return Tilt.of(self.shape, self.fill, tilt_deg, steps=steps)

    def _capacity_correlation(self, other: SeenContainer) -> float:
        one, two = (
            math.log(most / least) / WIDTH_OF_90
            for least, most in (self.capacity_range_ml, other.capacity_range_ml)
        )
        # A capacity goes with the cube of the scale.
        covariance = 3**2 * self._scene_scale.shared_variance(other._scene_scale)
        return min(covariance / max(one * two, 1e-9), _MOST_CORRELATION)

    def _drawn_ml(self, size: Floats, level: Floats) -> tuple[Floats, Floats]:
        """Capacities and volumes of liquid that follow its ranges, from standard normal draws."""
        capacities_ml = np.exp(_drawn(size, math.log(self.capacity_ml), np.log(self.capacity_range_ml)))
        if self._told_ml is not None:
            return capacities_ml, np.full_like(capacities_ml, self._told_ml)
        fills = _drawn(level, self.fill or 0.0, np.array(self.fill_range))
        return capacities_ml, capacities_ml * fills.clip(0, 1)


def filled(container: SeenContainer, level: SeenLevel) -> SeenContainer:
    """Give a container with its liquid at the level that was seen."""
    return _with_content(container, level.along, *level.fills(container.shape))


def ring_px(section: Section, along: float) -> Ring:
    """Give the circle at a place on a section's axis as a polygon of pixels."""
    return tuple((x, y) for x, y in np.round(section.ring_px(along, 25), 1).tolist())


def _said_of(subject: str, reason: str | None) -> str:
    """Name the container that a reason is about: "it is opaque" becomes "`subject` is opaque"."""
    first_word, _, rest = str(reason).partition(" ")
    return f"{subject} {rest}" if first_word == "it" else f"{reason} in {subject}"


def _with_content(
    container: SeenContainer, along: float, low: float, fill: float, high: float
) -> SeenContainer:
    section = container._section
    return replace(
        container,
        fill=fill,
        fill_range=(low, high),
        liquid_ml=fill * container.capacity_ml,
        liquid_line_px=section.centre_px(along)[1] if section else None,
        surface_px=ring_px(section, along) if section and fill > 0 else None,
        content_class=content_class(fill),
        reason=None,
    )


def _drawn(normal: Floats, middle: float, ends: Floats) -> Floats:
    """Values that follow a 90 % range which may be lopsided, from standard normal draws."""
    return middle + normal / Z_90 * np.where(normal < 0, middle - ends[0], ends[1] - middle)


@cache
def _normal_draws() -> Floats:
    """Always the same, so that one question has one answer."""
    return np.random.default_rng(0).standard_normal((4, 4_000))
