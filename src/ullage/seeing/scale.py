"""Settles each container's size from what was measured of it, of its neighbours, and what is usual."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

import numpy as np

from ullage.geometry.ranges import WIDTH_OF_90, Z_90
from ullage.seeing.estimate import Estimate
from ullage.seeing.known_sizes import Size, SizeFit, at_scale, fit_sizes
from ullage.seeing.solid import Solid
from ullage.seeing.table import Foot, Table

ScaleSource = Literal["prior", "size", "depth", "marker", "ruler", "neighbour"]
Measurements = Mapping[ScaleSource, Estimate]

# A container learns from this many of its nearest neighbours. Farther ones add little, and cost time in a crowd.
_NEIGHBOURS = 3
# A measured scale counts as true up to this standard deviation of its log.
_TRUE_SPREAD = 0.07


@dataclass(frozen=True)
class Evidence:
    """All that is known of one container's size.

    Attributes:
        solid: The container.
        measurements: Its scale, by each means that measured it.
        known: The sizes that the user gave.
        on_table: Whether it stands upright on the same table as the others, as far as anything shows.
        caveat: Why the means that were given may fail to measure it. None if none was given.
    """

    solid: Solid
    measurements: Measurements = field(default_factory=dict)
    known: Mapping[Size, float] = field(default_factory=dict)
    on_table: bool = True
    caveat: str | None = None


@dataclass(frozen=True)
class SceneScale:
    """A container's scale, with the table and the foot that tie it to its neighbours' scales."""

    scale: Estimate
    table: Table | None
    foot: Foot

    def shared_variance(self, other: SceneScale) -> float:
        """Give the covariance of two containers' log sizes. Neighbours are too large or too small together."""
        if self.table is None or self.table is not other.table:
            return 0.0
        ratio = self.table.link(self.foot, other.foot).unit_ratio
        variance_apart = ratio.spread**2 + (other.scale.log - self.scale.log - ratio.log) ** 2
        return max(self.scale.spread**2 + other.scale.spread**2 - variance_apart, 0) / 2


@dataclass(frozen=True)
class Sizing:
    """A container's settled size.

    Attributes:
        fit: Its likeliest sizes.
        capacity_factors: The ends of its capacity's 90 % range, as multiples of the likeliest capacity.
        source: What did most to fix its scale.
        scene_scale: That scale, with the spread that goes with the range.
    """

    fit: SizeFit
    capacity_factors: tuple[float, float]
    source: ScaleSource
    scene_scale: SceneScale

    @property
    def true_scale(self) -> bool:
        """Whether its scale was measured, and closely."""
        return self.source == "size" or (
            self.source != "prior" and self.scene_scale.scale.spread <= _TRUE_SPREAD
        )


def settle_sizes(evidence: Sequence[Evidence], table: Table | None) -> list[Sizing]:
    """Give each container's size. `table` is None if none of them stands upright."""
    scene = _Neighbourhood(evidence, table)
    return [scene.sizing(index) for index in range(len(evidence))]


class _Neighbourhood:
    def __init__(self, evidence: Sequence[Evidence], table: Table | None) -> None:
        self._evidence, self._table = evidence, table
        self._rays = np.array([each.solid.foot.ray for each in evidence])
        self._size_fits = {
            index: fit_sizes(each.solid, each.known) for index, each in enumerate(evidence) if each.known
        }
        # For each means of measuring, the scale of each container that it measured.
        self._measured: dict[ScaleSource, dict[int, Estimate]] = {
            "size": {index: fit.scale for index, fit in self._size_fits.items()}
        }
        for index, each in enumerate(evidence):
            for source, scale in each.measurements.items():
                self._measured.setdefault(source, {})[index] = scale
        # Each container's usual scale: by its kind and shape, and by its shape alone.
        solids = dict(enumerate(each.solid for each in evidence))
        self._priors = (
            {index: solid.scale_at(solid.prior.height_mm) for index, solid in solids.items()},
            {index: solid.scale_at(solid.prior.height_by_shape_mm) for index, solid in solids.items()},
        )

    def sizing(self, index: int) -> Sizing:
        own = self._evidence[index]
        if own.known:
            return self._sizing(index, [self._fitted(index)], "size")
        guesses = [self._guess(index, priors) for priors in self._priors]
        # What is vaguer than the guess may be far out, and must not move it or narrow its range.
        measurements = [each for each in self._measurements(index) if each[1].spread < guesses[1].spread]
        scales = [reduce(Estimate.fused, (scale for _, scale in measurements), guess) for guess in guesses]
        candidates: list[tuple[ScaleSource, Estimate]] = [("prior", guesses[1]), *measurements]
        source, _ = min(candidates, key=lambda candidate: candidate[1].spread)
        return self._sizing(index, [at_scale(own.solid, scale) for scale in scales], source)

    def _sizing(self, index: int, fits: Sequence[SizeFit], source: ScaleSource) -> Sizing:
        """The first of `fits`, with a range that covers them all, so that a mistaken kind cannot move it."""
        best, own = fits[0], self._evidence[index]
        shifts = np.array([fit.scale.log - best.scale.log for fit in fits])
        scale_reaches = Z_90 * np.array([fit.scale.spread for fit in fits])
        scale_spread = float((shifts + scale_reaches).max() - (shifts - scale_reaches).min()) / WIDTH_OF_90
        reaches = Z_90 * np.array([fit.capacity_spread for fit in fits])
        factors = math.exp((3 * shifts - reaches).min()), math.exp((3 * shifts + reaches).max())
        if own.solid.contradicted:
            # Its distance may be known, but its lengths are no surer than its shape.
            scale_spread = max(scale_spread, best.capacity_spread / 3)
        table = self._table if own.on_table else None
        return Sizing(
            best, factors, source, SceneScale(Estimate(best.scale.log, scale_spread), table, own.solid.foot)
        )

    def _fitted(self, index: int) -> SizeFit:
        """The fit to the user's sizes. Another measurement helps if it agrees, and is overruled if not."""
        own, alone = self._evidence[index], self._size_fits[index]
        agreeing = [scale for scale in own.measurements.values() if scale.surprise(alone.scale) < 3]
        return fit_sizes(own.solid, own.known, reduce(Estimate.fused, agreeing)) if agreeing else alone

    def _measurements(self, index: int) -> list[tuple[ScaleSource, Estimate]]:
        """From each means of measuring, the surest scale: the container's own, or one carried from a neighbour."""
        surest = []
        for source, scales in self._measured.items():
            rivals: list[tuple[ScaleSource, Estimate]] = [(source, scales[index])] if index in scales else []
            rivals += [("neighbour", scale) for scale in self._carried(index, scales)]
            if rivals:
                surest.append(min(rivals, key=lambda rival: rival[1].spread))
        return surest

    def _guess(self, index: int, priors: Mapping[int, Estimate]) -> Estimate:
        """The container's usual scale, adjusted by the usual scales of its neighbours."""
        own, carried = priors[index], self._carried(index, priors)
        if not carried:
            return own
        # A neighbour that disagrees by far more than chance allows is probably of an unusual size.
        spreads = np.array([each.spread * max(1.0, each.surprise(own) / 1.5) ** 2 for each in carried])
        log = float(np.average([each.log for each in carried], weights=spreads**-4))
        # A row of like bottles errs alike, so together the neighbours count for no more than the best of them.
        return own.fused(Estimate(log, float(spreads.min())))

    def _carried(self, index: int, scales: Mapping[int, Estimate]) -> list[Estimate]:
        """The container's scale according to each of its nearest neighbours among `scales`."""
        if self._table is None or not self._evidence[index].on_table:
            return []
        by_distance = np.linalg.norm(self._rays - self._rays[index], axis=1).argsort().tolist()
        others = [
            other
            for other in by_distance
            if other != index and other in scales and self._evidence[other].on_table
        ]
        foot = self._evidence[index].solid.foot
        return [
            scales[other].times(self._table.link(self._evidence[other].solid.foot, foot).unit_ratio)
            for other in others[:_NEIGHBOURS]
        ]
