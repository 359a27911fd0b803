"""The containers of one photo, at the sizes that the whole scene suggests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ullage.errors import SettingError
from ullage.geometry.classes import content_class, volume_class
from ullage.geometry.container import LARGEST_MM, SMALLEST_MM, Container, Floats
from ullage.geometry.unmeasured import Unmeasured
from ullage.seeing.appearance import Appearance
from ullage.seeing.depth import measure_in_depth
from ullage.seeing.depth_image import DepthImage
from ullage.seeing.intrinsics import Intrinsics
from ullage.seeing.known_sizes import Size
from ullage.seeing.level import is_container, seen_level
from ullage.seeing.marker import Marker
from ullage.seeing.pose import Pose
from ullage.seeing.reference import Placement, measure_beside
from ullage.seeing.ruler import Ruler
from ullage.seeing.scale import Evidence, ScaleSource, Sizing, settle_sizes
from ullage.seeing.seen import SeenContainer, filled, ring_px
from ullage.seeing.solid import Solid
from ullage.seeing.table import Table

_UNREADABLE = "only an upright container can be measured"


@dataclass(frozen=True)
class Scene:
    """The containers of one photo.

    Attributes:
        containers: Largest first, or in the order of the boxes that were given.
        size_px: The upright photo's (width, height).
    """

    containers: tuple[SeenContainer, ...]
    size_px: tuple[int, int]
    _evidence: tuple[Evidence, ...] = field(repr=False, compare=False)
    _table: Table | None = field(repr=False, compare=False)
    _intrinsics: Intrinsics = field(repr=False, compare=False)

    @classmethod
    def of(
        cls,
        appearances: Sequence[Appearance],
        intrinsics: Intrinsics,
        *,
        depth_mm: DepthImage | None = None,
        marker: Marker | None = None,
        ruler: Ruler | None = None,
    ) -> Scene:
        """Size the containers that the reader saw, with whatever gives a true scale. `look` calls this."""
        solids = [Solid.of(appearance, intrinsics) for appearance in appearances]
        evidence = [Evidence(solid, on_table=solid.readable) for solid in solids]
        is_measured = depth_mm is not None or marker is not None or ruler is not None
        if depth_mm is not None:
            evidence = [
                Evidence(
                    each.solid,
                    {"depth": each.scale} if each.scale else {},
                    on_table=each.on_table,
                    caveat=each.caveat,
                )
                for each in measure_in_depth(solids, depth_mm, intrinsics)
            ]
        standing = [each.solid for each in evidence if each.on_table]
        table = Table.agreed([solid.table for solid in standing]) if standing else None
        if table and marker:
            placements, table = marker.placements(standing, table, intrinsics)
            evidence = _measured_beside(evidence, "marker", placements, table)
        if table and ruler:
            placements = ruler.placements(standing, table, intrinsics)
            evidence = _measured_beside(evidence, "ruler", placements, table)
        if is_measured:
            evidence = [
                each if each.solid.readable else replace(each, caveat=_UNREADABLE) for each in evidence
            ]
        return cls._settled(evidence, table, intrinsics)

    def rescaled(
        self,
        container: SeenContainer,
        *,
        height_mm: float | None = None,
        top_diameter_mm: float | None = None,
        bottom_diameter_mm: float | None = None,
        width_mm: float | None = None,
        capacity_ml: float | None = None,
        outside: bool = False,
    ) -> Scene:
        """Give a new scene in which one container has the sizes that you measured, and its neighbours follow.

        One size fixes the scale, and more correct the proportions too. Sizes from earlier calls still count.

        Args:
            container: One of this scene's containers.
            height_mm: From the inner base to the rim or, with `outside`, from the table to the rim.
            top_diameter_mm: Across the mouth.
            bottom_diameter_mm: Across the base.
            width_mm: Across the widest part, without a handle or a spout.
            capacity_ml: What it holds when filled to the brim.
            outside: The lengths of this call were measured on the outside, not the inside.

        Raises:
            SettingError: There is no size, or the sizes cannot be true of that container.
        """
        given = {
            Size("height_mm", outside): height_mm,
            Size("top_diameter_mm", outside): top_diameter_mm,
            Size("bottom_diameter_mm", outside): bottom_diameter_mm,
            Size("width_mm", outside): width_mm,
            Size("capacity_ml"): capacity_ml,
        }
        known = {size: value for size, value in given.items() if value is not None}
        if not known:
            raise SettingError(f"give one or more of {', '.join(size.name for size in given)}")
        boxes = [each.box for each in self.containers]
        if container.box not in boxes:
            raise SettingError(f"the container at {container.box} is not one of this scene's")
        evidence, index = list(self._evidence), boxes.index(container.box)
        evidence[index] = replace(evidence[index], known={**evidence[index].known, **known})
        return self._settled(evidence, self._table, self._intrinsics)

    @classmethod
    def _settled(cls, evidence: Sequence[Evidence], table: Table | None, intrinsics: Intrinsics) -> Scene:
        sizings = settle_sizes(evidence, table)
        containers = (_seen(each, sizing, intrinsics) for each, sizing in zip(evidence, sizings, strict=True))
        return cls(tuple(containers), intrinsics.size_px, tuple(evidence), table, intrinsics)


def _measured_beside(
    evidence: Sequence[Evidence], source: ScaleSource, placements: Sequence[Placement], table: Table
) -> list[Evidence]:
    scales = iter(
        measure_beside([each.solid for each in evidence if each.on_table], placements, table, source)
    )
    caveat = (
        f"the photo does not show well how far the {source} is from it: "
        "use a larger one, which lies or stands on the table right beside it"
    )
    return [
        replace(each, measurements={**each.measurements, source: next(scales)}, caveat=caveat)
        if each.on_table
        else each
        for each in evidence
    ]


def _seen(evidence: Evidence, sizing: Sizing, intrinsics: Intrinsics) -> SeenContainer:
    solid = evidence.solid
    appearance, dimensions, scale = solid.appearance, sizing.fit.dimensions, sizing.scene_scale.scale
    section, flags = appearance.section, appearance.flags
    shape = Container.from_profile(_within_limits(dimensions.profile_mm))
    if sizing.source != "size":
        shape = Unmeasured(shape.profile, scale.spread)
    pose = None
    if solid.readable and sizing.true_scale and intrinsics.focal_is_known:
        pose = Pose(tuple((scale.value * solid.rim).tolist()), tuple(solid.table.up.tolist()))

    level = seen_level(appearance)
    least, most = sizing.capacity_factors
    unfilled = SeenContainer(
        box=appearance.box,
        kind=max(appearance.kinds, key=appearance.kinds.__getitem__)
        if is_container(appearance)
        else "unknown",
        capacity_ml=shape.capacity_ml,
        capacity_range_ml=(least * shape.capacity_ml, most * shape.capacity_ml),
        fill=None,
        fill_range=None,
        liquid_ml=None,
        liquid_line_px=None,
        reason=level if isinstance(level, str) else None,
        volume_class=volume_class(shape.capacity_ml),
        content_class=content_class(None),
        opaque=flags["opaque"] > 0.5,
        covered=flags["covered"] > 0.5,
        upright=flags["upright"] > 0.5,
        scale_spread=scale.spread,
        scale_source=sizing.source,
        true_scale=sizing.true_scale,
        scale_reason=None if sizing.true_scale else evidence.caveat,
        outer_height_mm=dimensions.size(Size("height_mm", outside=True)),
        outer_top_diameter_mm=dimensions.size(Size("top_diameter_mm", outside=True)),
        pose=pose,
        shape=shape,
        outline_px=appearance.outline_px,
        rim_px=ring_px(section, 1) if solid.readable else None,
        base_px=ring_px(section, 0) if solid.readable else None,
        surface_px=None,
        _appearance=appearance,
        _scene_scale=sizing.scene_scale,
    )
    return unfilled if isinstance(level, str) else filled(unfilled, level)


def _within_limits(profile_mm: Floats) -> Floats:
    """A box around a sliver gives proportions that no container has."""
    extents_mm = profile_mm.max(axis=0)
    return profile_mm * (np.clip(extents_mm, SMALLEST_MM + 1, LARGEST_MM - 1) / extents_mm)
