"""Measures a container's scale in a depth image, from its own surface and from the table around its foot.

An opaque container has a depth of its own. Clear glass has none, or that of what lies behind it, but the
ray through its foot still meets the table. A measurement that the depth around it contradicts is dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ullage.errors import PhotoError
from ullage.seeing.depth_image import DepthImage
from ullage.seeing.estimate import Estimate
from ullage.seeing.intrinsics import Intrinsics
from ullage.seeing.own_depth import stands_out, surface_scale
from ullage.seeing.plausibility import implausible
from ullage.seeing.point_cloud import PointCloud
from ullage.seeing.solid import Solid
from ullage.seeing.table import Table
from ullage.seeing.table_plane import TablePlane, table_around
from ullage.seeing.wall_fit import Misfit, WallFit, fitted_to_wall, most_misread

# The errors of a depth camera's calibration, as a share of the depth, and of a fitted plane's tilt, in radians.
_BIAS, _TILT_SPREAD = 0.01, 0.01
# The shares of a container's pixels that have to agree: to refine the table's scale, to stand alone,
# and to do so when the container is clear.
_SOME_SUPPORT, _GOOD_SUPPORT, _FULL_SUPPORT = 0.2, 0.35, 0.75

_NO_DEPTH = "the depth image shows neither its wall nor a table at its foot"
_HIDDEN_FOOT = "its foot is hidden or raised, and the depth image does not show its whole wall"
_FROM_THE_SIDE = (
    "the depth image does not show its whole wall, and the camera does not look down on the table enough"
)
_MISFIT = "the depth on its wall does not show a round container of the shape that is seen"


@dataclass(frozen=True)
class DepthMeasurement:
    """What a depth image says of one container.

    Attributes:
        solid: The container, set square on the table if that was found.
        scale: Its scale, or None if the depth gives none that can be trusted.
        on_table: False if it is not upright or its foot is hidden or raised, so that neighbours say nothing of it.
        caveat: What to tell the user if it ends up with no true scale.
    """

    solid: Solid
    scale: Estimate | None
    on_table: bool = True
    caveat: str | None = None


def measure_in_depth(
    solids: Sequence[Solid], depth_mm: DepthImage, intrinsics: Intrinsics
) -> list[DepthMeasurement]:
    """Measure each container in a depth image that is aligned to the photo.

    Raises:
        PhotoError: The containers come out so much too large or too small that the unit must be wrong.
    """
    cloud = PointCloud(depth_mm, intrinsics)
    results = [
        _measure(cloud, solid) if solid.readable else DepthMeasurement(solid, None, on_table=False)
        for solid in solids
    ]
    absurd = {
        index: how_odd
        for index, result in enumerate(results)
        if result.scale and (how_odd := implausible(result.solid, result.scale.value))
    }
    if absurd and len(absurd) == sum(result.scale is not None for result in results):
        raise PhotoError(
            f"the depth image would make a container {next(iter(absurd.values()))}: "
            "check that its unit is millimetres, and that the camera's focal length is in pixels"
        )
    for index, how_odd in absurd.items():
        results[index] = DepthMeasurement(
            solids[index], None, False, f"the depth image would make it {how_odd}"
        )
    return results


def _measure(cloud: PointCloud, solid: Solid) -> DepthMeasurement:
    plane, by_table = table_around(cloud, solid), None
    if plane:
        solid = Solid.of(solid.appearance, cloud.intrinsics, Table(plane.up, _TILT_SPREAD, _TILT_SPREAD))
        by_table = plane.scale_under(solid)
    by_surface, support = surface_scale(cloud, solid, plane)
    foot_is_hidden = plane is not None and plane.blocked
    is_opaque = solid.appearance.flags["opaque"] > 0.5
    # What shows through clear glass is farther than the glass.
    may_be_behind = not is_opaque and by_table is not None and by_surface.log > by_table.log
    has_surface = support > _SOME_SUPPORT and (plane is not None or stands_out(cloud, solid))

    if by_table and has_surface and by_surface.surprise(by_table) < 3:
        scale, on_table = by_surface.fused(by_table), True
    elif has_surface and support > (_GOOD_SUPPORT if is_opaque else _FULL_SUPPORT) and not may_be_behind:
        scale, on_table = by_surface, plane is None
    elif foot_is_hidden:
        return DepthMeasurement(solid, None, False, _HIDDEN_FOOT)
    elif not by_table:
        return DepthMeasurement(solid, None, True, _NO_DEPTH)
    elif has_surface and support > _GOOD_SUPPORT and not may_be_behind:
        # Something solid is nearer than the foot should be: it is in front, or the container is raised.
        return DepthMeasurement(solid, None, False, _HIDDEN_FOOT)
    else:
        scale, on_table = by_table, True
    if not (plane and has_surface) or (foot_is_hidden and _is_raised(solid, scale, plane)):
        return _measured(solid, scale, on_table=on_table)

    fit = fitted_to_wall(
        solid, scale.value, cloud.points_in_box(solid.appearance.box), plane.camera_height_mm
    )
    if isinstance(fit, WallFit):
        return _measured(fit.solid, Estimate(math.log(fit.scale), scale.spread), on_table=True)
    if is_opaque or fit is Misfit.CONTRADICTED:
        return DepthMeasurement(replace(solid, contradicted=True), scale, False, _MISFIT)
    # Part of a clear wall may be its label, its content or another thing, so only the table is left.
    if by_table and not foot_is_hidden:
        return _measured(solid, by_table, on_table=True)
    return DepthMeasurement(solid, None, False, _HIDDEN_FOOT)


def _measured(solid: Solid, scale: Estimate, *, on_table: bool) -> DepthMeasurement:
    return DepthMeasurement(solid, scale.times(Estimate(0, _BIAS)), on_table, _FROM_THE_SIDE)


def _is_raised(solid: Solid, scale: Estimate, plane: TablePlane) -> bool:
    """Whether its foot is too far above the plane, at this scale, for a misread base to explain."""
    (lift_mm,) = plane.heights_mm(scale.value * solid.foot.point[None])
    return bool(lift_mm > most_misread(solid) * scale.value * solid.height)
