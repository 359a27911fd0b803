"""Measures containers against a thing of known size beside them, such as a ruler or a marker."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ullage.errors import PhotoError
from ullage.geometry.container import Floats
from ullage.seeing.estimate import Estimate, heavy_tailed
from ullage.seeing.plausibility import implausible
from ullage.seeing.solid import Solid
from ullage.seeing.table import Foot, Table, level_axes, unit

# How much nearer or farther than a container people put a reference on the table, and hold one beside it.
LAID_REACH_MM, HELD_REACH_MM = 100.0, 40.0
# A reference that is held or propped up is about this far above the table, give or take the second.
_HELD_HEIGHT_MM, _HELD_HEIGHT_SPREAD_MM = 80.0, 50.0
# A placement with less of the probability than this lies outside a 90 % range, and would only blur it.
_LEAST_PROBABILITY = 0.15


@dataclass(frozen=True)
class Placement:
    """One way in which a reference may lie, stand or be held. A photo seldom settles which it is.

    Attributes:
        foot: The point of the table under it, in millimetres.
        spread: The standard deviation of the log of its distance.
        weight: Its probability beside the other placements, to any common factor.
    """

    foot: Foot
    spread: float
    weight: float

    @classmethod
    def held(
        cls,
        middle_mm: Floats,
        beside: Solid,
        table: Table,
        spread: float,
        weight: float,
        reach_mm: float = HELD_REACH_MM,
    ) -> Placement:
        """Place a reference above the table, as far away as the container `beside` it."""
        foot = beside.foot.point
        forward = level_axes(foot, table.up)[1]
        scale = (middle_mm @ forward) / (foot @ forward)
        height_mm = float((middle_mm - scale * foot) @ table.up)
        weight *= heavy_tailed((height_mm - _HELD_HEIGHT_MM) / _HELD_HEIGHT_SPREAD_MM)
        height_mm = min(max(height_mm, 0), _HELD_HEIGHT_MM + 5 * _HELD_HEIGHT_SPREAD_MM)
        return cls(Foot(middle_mm - height_mm * table.up, _HELD_HEIGHT_SPREAD_MM, reach_mm), spread, weight)

    def scale_of(self, solid: Solid, table: Table) -> Estimate:
        """Give the scale of a container on the same table."""
        return Estimate(0, self.spread).times(table.link(self.foot, solid.foot).unit_ratio)


def nearest(solids: Sequence[Solid], point: Floats) -> Solid:
    """Find the container whose axis appears nearest to a (3,) point in the camera's frame."""

    def distance(solid: Solid) -> float:
        return min(math.dist(unit(each), unit(point)) for each in np.linspace(solid.foot.point, solid.rim, 4))

    return min(solids, key=distance)


def measure_beside(
    solids: Sequence[Solid], placements: Sequence[Placement], table: Table, name: str
) -> list[Estimate]:
    """Give the scale of each upright container, from the placements that suit the nearest of them.

    Raises:
        PhotoError: The reference, which the message calls `name`, makes that container implausibly large or small.
    """
    closest = nearest(solids, placements[0].foot.point)
    likeliest = max(placements, key=lambda placement: placement.weight)
    # A card that leans on the wall seems to lie far behind, so it is also tried at the container's own distance.
    if implausible(closest, likeliest.scale_of(closest, table).value):
        _check(closest, float(likeliest.foot.point[2]), name)
    usual = closest.scale_at(closest.prior.height_by_shape_mm)
    weights = np.array(
        [
            placement.weight
            * table.link(placement.foot, closest.foot).likelihood
            * heavy_tailed(placement.scale_of(closest, table).surprise(usual))
            for placement in placements
        ]
    )
    weights[weights < _LEAST_PROBABILITY * weights.sum()] = 0

    scales = []
    for solid in solids:
        rivals = [placement.scale_of(solid, table) for placement in placements]
        scales.append(
            Estimate.mixture([each.log for each in rivals], [each.spread for each in rivals], weights)
        )
    return scales


def _check(solid: Solid, scale: float, name: str) -> None:
    if how_odd := implausible(solid, scale):
        raise PhotoError(
            f"the {name} would make the container beside it {how_odd}: "
            "check its length and unit, and that it is on the table beside the container"
        )
