"""Corrects a container's height and width from the points that a depth camera measured on its wall.

From above, or in a small crop, the reader has to guess where an opaque container's base is. Depth shows the
rim's height above the table directly, and the wall's curve gives its radius.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from ullage.geometry.container import Floats
from ullage.seeing.estimate import Estimate
from ullage.seeing.solid import Solid, plausible_lip
from ullage.seeing.table import level_axes, unit

_LEAST_POINTS = 60
# The rim is measured in each of this many sectors around the axis, so that a handle or a neighbour counts for little.
_SECTORS, _LEAST_SECTORS = 12, 4
# Its height is this far up among the sectors' tops, since a depth camera loses a thin edge more often than it adds one.
_RIM_PERCENTILE = 60
# The points in this top share of the height show how wide the rim is.
_RIM_BAND = 0.12
# The depth shows the rim if it reaches to within this share of the container's height in the photo.
# A wall that looks clear has to come nearer. Else it may be misread, or the depth may be that of milk in it.
_RIM_REACH, _CLEAR_RIM_REACH = 0.12, 0.04
_LID_MM = 3
# How far a point lies from a well-fitted wall, as a share of the depth.
_RESIDUAL = 0.003
# Neighbouring pixels err alike, so all the points together count for this many independent ones.
_INDEPENDENT_POINTS = 40
# The reader's errors in the log of every radius, and in the taper; and the axis's, as a share of the radius.
_WIDTH_SPREAD, _TAPER_SPREAD, _AXIS_SPREAD = 0.05, 0.08, 0.3
# A fit is kept if this share of the points lies on its wall.
_LEAST_SUPPORT = 0.45


@dataclass(frozen=True)
class WallFit:
    """A container whose height and widths follow the points on its wall, and its scale."""

    solid: Solid
    scale: float


class Misfit(Enum):
    """Why there is no fit: the depth does not show the whole wall, or shows another one than was read."""

    UNSEEN = auto()
    CONTRADICTED = auto()


@dataclass(frozen=True, eq=False)
class _Wall:
    """A round wall: its axis's (2,) place on the table, and the (n, 2) heights and radii of its inside."""

    centre_mm: Floats
    path_mm: Floats
    thickness_mm: float

    @property
    def rim_radius_mm(self) -> float:
        return float(self.path_mm[-1, 1])


def fitted_to_wall(
    solid: Solid, scale: float, points_mm: Floats, camera_height_mm: float
) -> WallFit | Misfit:
    """Fit a round container that stands on the table to the points measured on it.

    Args:
        solid: The container, set square on the table.
        scale: Its scale so far.
        points_mm: (n, 3) points inside its box, in the camera's frame.
        camera_height_mm: The camera's height above the table.

    Returns:
        The corrected container, or why the points give none.
    """
    up, axes = solid.table.up, level_axes(solid.base, solid.table.up)
    inner_mm, noise_mm = scale * solid.height, _RESIDUAL * scale
    floor_mm = inner_mm * solid.floor.value
    wall = _Wall(scale * axes @ solid.base, inner_mm * solid.profile / (1, 2), inner_mm * solid.wall.value)
    # From here on, heights are above the inner base.
    eye_mm = camera_height_mm - floor_mm
    heights_mm, places_mm = points_mm @ up + eye_mm, points_mm @ axes.T

    distances_mm = np.hypot(*(places_mm - wall.centre_mm).T)
    near = (distances_mm < 1.25 * scale * solid.radius + noise_mm) & (heights_mm > 2 * noise_mm)
    near_rim = near & (distances_mm < 1.25 * wall.rim_radius_mm + wall.thickness_mm + noise_mm)
    # A lid's knob is higher than the rim, and lies in every sector.
    near_rim &= distances_mm > 0.6 * wall.rim_radius_mm
    tops_mm = _largest_by_sector(heights_mm[near_rim], places_mm[near_rim] - wall.centre_mm)
    if near.sum() < _LEAST_POINTS or len(tops_mm) < _LEAST_SECTORS:
        return Misfit.UNSEEN
    shortfall = _shortfall(solid, points_mm[near_rim])
    if shortfall > _RIM_REACH:
        return Misfit.UNSEEN
    if shortfall > _CLEAR_RIM_REACH and solid.appearance.flags["opaque"] <= 0.5:
        return Misfit.CONTRADICTED
    lid_mm = _LID_MM if solid.appearance.flags["covered"] > 0.5 else 0
    height_mm = float(np.percentile(tops_mm, _RIM_PERCENTILE)) - lid_mm
    most_ratio = 1 + most_misread(solid)
    if not 1 / most_ratio < height_mm / inner_mm < most_ratio:
        return Misfit.CONTRADICTED
    stretched = replace(wall, path_mm=wall.path_mm * (height_mm / inner_mm, 1))
    fitted = _fitted(stretched, places_mm[near], heights_mm[near], eye_mm, noise_mm)
    if fitted is None:
        return Misfit.CONTRADICTED

    base_mm = fitted.centre_mm @ axes - eye_mm * up
    # The outline still says how wide the rim looks from outside.
    rim_depth_ratio = (base_mm + height_mm * up)[2] / (scale * solid.rim[2])
    outer_rim_mm = (wall.rim_radius_mm + wall.thickness_mm * solid.lip) * rim_depth_ratio
    on_rim = near_rim & (np.abs(heights_mm / height_mm - 1) < _RIM_BAND)
    offsets_mm = places_mm[on_rim] - fitted.centre_mm
    reaches_mm = _largest_by_sector(np.hypot(*offsets_mm.T), offsets_mm)
    if len(reaches_mm) >= _LEAST_SECTORS and not lid_mm:
        outer_rim_mm = (outer_rim_mm + float(np.median(reaches_mm))) / 2
    lip = plausible_lip((outer_rim_mm - fitted.rim_radius_mm) / wall.thickness_mm)
    # The wall and the floor keep their thickness, as shares of the new height.
    shrink = Estimate(math.log(inner_mm / height_mm), 0)
    corrected = replace(
        solid,
        profile=fitted.path_mm * (1, 2) / height_mm,
        height=height_mm / base_mm[2],
        base=base_mm / base_mm[2],
        wall=solid.wall.times(shrink),
        floor=solid.floor.times(shrink),
        lip=1.0 if lid_mm else lip,
    )
    return WallFit(corrected, float(base_mm[2]))


def most_misread(solid: Solid) -> float:
    """Give the share of its height by which the reader may be off. It grows as the camera looks down more steeply."""
    return 0.25 + 0.8 * solid.appearance.section.roundness[0] ** 4


def _largest_by_sector(values: Floats, offsets_mm: Floats) -> Floats:
    """The largest of (n,) values in each sector around the axis that has any, given their (n, 2) offsets from it."""
    sectors = np.floor(np.arctan2(*offsets_mm.T) / (2 * np.pi) * _SECTORS).astype(int) % _SECTORS
    largest = np.full(_SECTORS, -np.inf)
    np.maximum.at(largest, sectors, values)
    return largest[np.isfinite(largest)]


def _shortfall(solid: Solid, points_mm: Floats) -> float:
    """How far below the rim's far edge the highest of (n, 3) points appears, as a share of the height in the photo."""
    away = level_axes(solid.base, solid.table.up)[1]
    far_edge = solid.rim + solid.radii(np.array([solid.height])) * away
    elevations = np.arcsin(points_mm @ solid.table.up / np.linalg.norm(points_mm, axis=1))
    top, bottom = (math.asin(unit(point) @ solid.table.up) for point in (far_edge, solid.base))
    return float(top - elevations.max()) / (top - bottom)


def _fitted(
    wall: _Wall, places_mm: Floats, heights_mm: Floats, eye_mm: float, noise_mm: float
) -> _Wall | None:
    """Shift, widen and taper a wall to meet points at (n, 2) places, by reweighted least squares."""
    levels_mm, radii_mm = wall.path_mm.T
    expected_mm, from_middle = np.interp(heights_mm, levels_mm, radii_mm), heights_mm / levels_mm[-1] - 0.5
    # A point's distance from a sloping wall is less than its distance along the radius.
    cosines = 1 / np.hypot(1, np.interp(heights_mm, levels_mm, np.gradient(radii_mm, levels_mm)))
    flare_mm = np.sqrt(1 - cosines**2) * (eye_mm - heights_mm) * (expected_mm < wall.rim_radius_mm)

    # The parameters are the axis's shift along the table, and the logs of factors on the width and the taper.
    axis_spread_mm = _AXIS_SPREAD * (radii_mm.max() + wall.thickness_mm)
    parameters, spreads = (
        np.zeros(4),
        np.array([axis_spread_mm, axis_spread_mm, _WIDTH_SPREAD, _TAPER_SPREAD]),
    )
    for tolerance_mm in noise_mm * np.geomspace(4, 1.5, 6):
        offsets_mm = places_mm - wall.centre_mm - parameters[:2]
        distances_mm = np.hypot(*offsets_mm.T) + 1e-9
        outward = offsets_mm / distances_mm[:, None]
        inner_mm = expected_mm * np.exp(parameters[2] + parameters[3] * from_middle)
        # The camera sees the outside of the near wall, unless it flares, and the inside of the far one.
        sees_outside = cosines * (outward * places_mm).sum(axis=1) + flare_mm < 0
        misses_mm = cosines * (distances_mm - inner_mm - wall.thickness_mm * sees_outside)
        jacobian = cosines[:, None] * np.column_stack([outward, inner_mm, inner_mm * from_middle])
        on_wall = np.exp(-0.5 * (misses_mm / tolerance_mm) ** 2)
        weighted = jacobian.T * on_wall * _INDEPENDENT_POINTS / len(on_wall) / noise_mm**2
        precision = weighted @ jacobian + np.diag(spreads**-2)
        parameters += np.linalg.solve(precision, weighted @ misses_mm - parameters / spreads**2)

    # A lid or a liquid's surface lies well inside the wall, and does not count against it.
    if on_wall.sum() < max(_LEAST_SUPPORT * (distances_mm > 0.75 * inner_mm).sum(), _LEAST_POINTS / 2):
        return None
    widening = np.exp(parameters[2] + parameters[3] * (levels_mm / levels_mm[-1] - 0.5))
    return _Wall(
        wall.centre_mm + parameters[:2], np.column_stack([levels_mm, radii_mm * widening]), wall.thickness_mm
    )
