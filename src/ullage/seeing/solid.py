"""A seen container as a solid in the camera's frame, complete but for its scale."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ullage.geometry.container import Floats
from ullage.seeing.appearance import Appearance
from ullage.seeing.estimate import Estimate, heavy_tailed
from ullage.seeing.intrinsics import Intrinsics
from ullage.seeing.level import is_readable
from ullage.seeing.section import STATIONS, Section
from ullage.seeing.size_prior import SizePrior, size_prior, typical
from ullage.seeing.table import Foot, Table, unit

# The reader's errors, in radians, in the angle at which the camera looks down and in the lean of the axis.
_PITCH_SPREAD, _ROLL_SPREAD = 0.05, 0.015
# Its errors in the row of the inner base and in the outline, as shares of the container's size.
_BASE_SPREAD, _OUTLINE_SPREAD = 0.025, 0.01
# From nearer to straight above than this cosine, the axis is too short in the photo to give the height.
_LEAST_COSINE = 0.3


@dataclass(frozen=True, eq=False)
class Solid:
    """A container whose inner base lies at a depth of 1. Its scale is the true depth of that base in millimetres.

    Attributes:
        appearance: What the reader saw.
        profile: (n, 2) heights and diameters of the interior, as shares of its height.
        height: The inner height.
        base: (3,) centre of the inner base.
        table: The table that its axis stands square on.
        prior: What the library of shapes suggests.
        wall: The wall's thickness, as a share of the inner height.
        floor: The height of the inner base above the table, as a share of the inner height.
        lip: The rim's thickness, as a multiple of the wall's. A rolled or flared rim is thicker.
        contradicted: Whether a depth image shows another wall than the one that was read.
    """

    appearance: Appearance
    profile: Floats
    height: float
    base: Floats
    table: Table
    prior: SizePrior
    wall: Estimate
    floor: Estimate
    lip: float = 1.0
    contradicted: bool = False

    @classmethod
    def of(cls, appearance: Appearance, intrinsics: Intrinsics, table: Table | None = None) -> Solid:
        """Place a container in space. A measured `table` replaces the reader's idea of the angle of view."""
        section = appearance.section
        base = intrinsics.rays(section.base_px)
        if not is_readable(appearance):
            profile, prior = typical(appearance.kinds)
            x1, y1, x2, y2 = appearance.box
            height = max(x2 - x1, y2 - y1) / intrinsics.focal_px[1]
            table = _table_under(section, intrinsics)
            return cls(appearance, profile, height, base, table, prior, prior.wall, prior.floor)

        if table is None:
            table = _table_under(section, intrinsics)
        else:
            section = _levelled(section, table.up, intrinsics)
            appearance = replace(appearance, section=section)
        profile = section.profile()
        prior = size_prior(appearance.kinds, profile)
        height = section.height_px / _px_per_unit(base, table.up, intrinsics)
        if not appearance.outline_px:
            return cls(appearance, profile, height, base, table, prior, prior.wall, prior.floor)
        return cls(appearance, profile, height, base, table, prior, *_outside(appearance, prior))

    @property
    def readable(self) -> bool:
        """Whether it stands upright, so that the shape is its own and not merely typical of its kind."""
        return is_readable(self.appearance)

    @property
    def radius(self) -> float:
        """The widest outer radius."""
        return self.height * (float(self.profile[:, 1].max()) / 2 + self.wall.value)

    @property
    def rim(self) -> Floats:
        """(3,) centre of the mouth."""
        return self.base + self.height * self.table.up

    @cached_property
    def foot(self) -> Foot:
        """The point of the table under its axis."""
        floor = self.height * self.floor.value
        size = math.sqrt(2 * self.radius * (self.height + floor))
        height_spread = math.hypot(floor * self.floor.spread / 2, 2 * _OUTLINE_SPREAD * size)
        return Foot(self.base - floor * self.table.up, height_spread, reach=1.2 * size)

    def scale_at(self, height_mm: Estimate) -> Estimate:
        """Give the scale at which its inner height is `height_mm`."""
        return Estimate(height_mm.log - math.log(self.height), height_mm.spread)

    def radii(self, heights: Floats) -> Floats:
        """Give the inner radius at each of `heights` above the inner base."""
        return self.height * np.interp(heights / self.height, *self.profile.T) / 2


def _table_under(section: Section, intrinsics: Intrinsics) -> Table:
    """The table that the roundness of the rings and the lean of the axis suggest."""
    to_base, to_rim = (unit(ray) for ray in intrinsics.rays([section.base_px, section.rim_px]))
    sight = unit(to_base + to_rim)
    down = float(np.mean(np.arcsin(section.roundness)))
    up = math.cos(down) * unit(to_rim - to_base) - math.sin(down) * sight
    return Table(up, _PITCH_SPREAD, _ROLL_SPREAD, intrinsics.focal_spread)


def _levelled(section: Section, up: Floats, intrinsics: Intrinsics) -> Section:
    """The section with the perspective of an axis that points along `up`."""
    base, rim_ray = intrinsics.rays([section.base_px, section.rim_px])
    (height, rim_depth), *_ = np.linalg.lstsq(np.column_stack([-up, rim_ray]), base)
    if math.hypot(*np.cross(unit(base), up)) < _LEAST_COSINE or min(height, rim_depth) <= 0:
        return section
    base_scale, rim_scale = (_px_per_unit(point, up, intrinsics) for point in (base, rim_depth * rim_ray))
    return replace(
        section,
        nearness=rim_scale / base_scale,
        stretch=float(height) * base_scale / math.dist(section.base_px, section.rim_px),
        roundness=(-float(up @ unit(base)), -float(up @ unit(rim_ray))),
    )


def _px_per_unit(point: Floats, up: Floats, intrinsics: Intrinsics) -> float:
    """How long a unit of length looks at `point`, if it lies level and square to the line of sight."""
    step = 1e-3 * unit(np.cross(point, up))
    return 1e3 * math.dist(*intrinsics.project(np.array([point, point + step])))


def plausible_lip(lip: float) -> float:
    """Keep a rim's thickness, as a multiple of the wall's, within what real rims have."""
    return min(max(lip, 1.0), 3.0)


def _outside(appearance: Appearance, prior: SizePrior) -> tuple[Estimate, Estimate, float]:
    """The wall, the floor and the lip: the prior's, corrected by how far the outline reaches beyond the interior."""
    section = appearance.section
    upward = unit(np.subtract(section.rim_px, section.base_px))
    offsets = np.subtract(appearance.outline_px, section.base_px) / section.height_px
    across, along = offsets @ (-upward[1], upward[0]), offsets @ upward
    inner_radius = max(section.radii_px) / section.height_px
    size = math.sqrt(2 * inner_radius)

    # A handle or a spout widens one side only.
    seen_wall = min(across.max(), -across.min()) - inner_radius
    wall = _corrected(prior.wall, seen_wall, 1.5 * _OUTLINE_SPREAD * size + 0.2 * abs(seen_wall))
    rim_is_widest = section.radii_px[-1] > 0.97 * max(section.radii_px) and appearance.flags["covered"] <= 0.5
    lip = plausible_lip(seen_wall / section.nearness / wall.value) if rim_is_widest else 1.0

    # The outline ends at the near edge of the foot. The foot's centre lies one foreshortened radius higher.
    sine = min(max(section.roundness[0], 0), 0.95)
    foot_radius = float(np.interp(0.1, STATIONS, section.radii_px)) / section.height_px
    for _ in range(3):
        low = along <= along.min() + max(foot_radius * sine, 0.04 * size)
        foot_radius = float(np.ptp(across[low])) / 2
    seen_floor = -(along.min() + foot_radius * sine) / math.sqrt(1 - sine**2)
    floor_spread = math.hypot(_BASE_SPREAD * size, 0.15 * foot_radius * sine) / math.sqrt(1 - sine**2)
    return wall, _corrected(prior.floor, seen_floor, floor_spread), lip


def _corrected(prior: Estimate, seen: float, seen_spread: float) -> Estimate:
    """Combine a prior with a measurement whose error is additive, and which may even be negative."""
    logs = prior.log + prior.spread * np.linspace(-6, 6, 97)
    # The prior's tails are heavy, since a glass that is taken for a tumbler may have a stem.
    log_weights = np.log(heavy_tailed((logs - prior.log) / prior.spread))
    log_weights -= 0.5 * ((np.exp(logs) - seen) / seen_spread) ** 2
    return Estimate.mixture(logs, 0.05, np.exp(log_weights - log_weights.max()))
