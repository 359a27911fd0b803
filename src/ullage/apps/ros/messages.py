"""Converts between Ullage's objects and the messages of `ullage_interfaces`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import Header
from ullage_interfaces import msg

from ullage.errors import ContainerError
from ullage.geometry.container import Container
from ullage.geometry.container_file import load_container
from ullage.geometry.unmeasured import SeenShape, Unmeasured
from ullage.reading import Range, Reading

if TYPE_CHECKING:
    from ullage.seeing.seen import SeenContainer


def estimate(value: float | None, value_range: Range | None = None) -> Any:
    """Make an `Estimate`, with NaN for whatever is None."""
    low, high = value_range or (math.nan, math.nan)
    known = value is not None
    return msg.Estimate(
        known=known, value=math.nan if value is None else float(value), low=float(low), high=float(high)
    )


def reading_message(reading: Reading, header: Any = None) -> Any:
    """Make a `Reading` message."""
    return msg.Reading(
        header=header or Header(),
        time_s=float(reading.time_s),
        pouring=bool(reading.pouring),
        seen=reading.seen,
        fault=reading.fault or "",
        unheard_s=float(reading.unheard_s),
        air_column_mm=estimate(reading.air_column_mm, reading.air_column_range_mm or reading.vague_range_mm),
        vague_air_column_mm=estimate(reading.vague_air_column_mm, reading.vague_range_mm),
        room_ml=estimate(reading.room_ml, reading.room_range_ml),
        liquid_ml=estimate(reading.liquid_ml, reading.liquid_range_ml),
        capacity_ml=estimate(reading.capacity_ml, reading.capacity_range_ml),
        fill=estimate(reading.fill, reading.fill_range),
        rise_mm_per_s=estimate(reading.rise_mm_per_s, reading.rise_range_mm_per_s),
        flow_ml_per_s=estimate(reading.flow_ml_per_s),
        mouth_mm=estimate(reading.mouth_mm, reading.mouth_range_mm),
        poured_ml=estimate(reading.poured_ml, reading.poured_range_ml),
    )


def seen_container_message(seen: SeenContainer) -> Any:
    """Make a `SeenContainer` message, whose `shape` gives `container_from_message` all that the look told."""
    heights_mm, diameters_mm = zip(*seen.shape.profile, strict=True)
    fill = estimate(seen.fill, seen.fill_range)
    message = msg.SeenContainer(
        kind=seen.kind,
        box_px=[float(edge) for edge in seen.box],
        shape=msg.Container(
            profile_heights_mm=heights_mm,
            profile_diameters_mm=diameters_mm,
            scale_spread=float(seen.scale_spread),
            seen_fill=fill,
        ),
        scale_source=seen.scale_source,
        capacity_ml=estimate(seen.capacity_ml, seen.capacity_range_ml),
        fill=fill,
        liquid_ml=estimate(seen.liquid_ml),
        reason=seen.reason or "",
        upright=bool(seen.upright),
        opaque=bool(seen.opaque),
        covered=bool(seen.covered),
    )
    if seen.pose:
        x_m, y_m, z_m = (float(mm) / 1_000 for mm in seen.pose.rim_centre_mm)
        x, y, z = map(float, seen.pose.axis)
        message.pose_known = True
        message.pose = Pose(position=Point(x=x_m, y=y_m, z=z_m), orientation=_turning_z_to(x, y, z))
        message.axis = Vector3(x=x, y=y, z=z)
    return message


def container_from_message(message: Any) -> Container | None:
    """Make the container that a `Container` message describes. An empty message gives None."""
    shape = _shape(message)
    seen_fill = message.seen_fill
    if not message.scale_spread and not seen_fill.known:
        return shape
    if shape is None or not message.scale_spread:
        raise ContainerError("a seen container needs its shape and its scale_spread, as Look gives them")
    if not seen_fill.known:
        return Unmeasured(shape.profile, message.scale_spread)
    if not 0 <= seen_fill.low <= seen_fill.value <= seen_fill.high <= 1:
        raise ContainerError("seen_fill needs 0 <= low <= value <= high <= 1")
    fill_range = (seen_fill.low, seen_fill.high)
    return SeenShape(
        shape.profile, message.scale_spread, seen_fill=seen_fill.value, seen_fill_range=fill_range
    )


def _shape(message: Any) -> Container | None:
    has_sizes = any((message.height_mm, message.top_diameter_mm, message.bottom_diameter_mm))
    heights_mm, diameters_mm = message.profile_heights_mm, message.profile_diameters_mm
    has_profile = bool(heights_mm or diameters_mm)
    if bool(message.file) + has_sizes + has_profile > 1:
        raise ContainerError("give the container in one way only: a file, its sizes, or its profile")
    if message.file:
        return load_container(message.file)
    if has_sizes:
        if not (message.height_mm and message.top_diameter_mm):
            raise ContainerError("a container needs both height_mm and top_diameter_mm")
        return Container.frustum(
            height_mm=message.height_mm,
            top_diameter_mm=message.top_diameter_mm,
            bottom_diameter_mm=message.bottom_diameter_mm or None,
        )
    if len(heights_mm) != len(diameters_mm):
        raise ContainerError(f"the profile has {len(heights_mm)} heights, but {len(diameters_mm)} diameters")
    return Container.from_profile(zip(heights_mm, diameters_mm, strict=True)) if has_profile else None


def _turning_z_to(x: float, y: float, z: float) -> Any:
    """Make the shortest rotation that takes the z axis to the unit vector (x, y, z)."""
    # Seen from straight above, the axis is -z, and any half turn about a level line will do.
    half_angle, heading = math.acos(max(-1.0, min(z, 1.0))) / 2, math.atan2(y, x)
    sine = math.sin(half_angle)
    return Quaternion(x=-sine * math.sin(heading), y=sine * math.cos(heading), z=0.0, w=math.cos(half_angle))
