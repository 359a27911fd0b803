"""Fits a seen container's proportions to the sizes that the user measured, inside or outside."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ullage.errors import SettingError
from ullage.geometry.container import Floats
from ullage.geometry.shapes import profile_capacity_ml
from ullage.seeing.estimate import Estimate
from ullage.seeing.plausibility import implausible
from ullage.seeing.solid import Solid

# The standard deviation of the log of a size that a person measured.
_MEASURED_SPREAD = 0.012
# Those of the reader's errors: in the height, in every width alike, in the taper and in the belly's bulge.
_HEIGHT_SPREAD, _WIDTH_SPREAD, _TAPER_SPREAD, _BULGE_SPREAD = 0.04, 0.028, 0.05, 0.035
# Its further error in the height, from straight above, for a container as wide as it is high.
_STEEP_SPREAD = 0.2
# The reader's errors are this many times as large for a container that it knows only by its kind, or has misread.
_UNREADABLE_FACTOR = 5
# Sizes are refused if they need a proportion to be this many standard deviations from what the photo shows.
_MOST_SURPRISE = 9
# A base that stands higher above the table than this share of the inner height is on a stem.
_STEM = 0.3


@dataclass(frozen=True)
class Size:
    """Names a size that can be measured: a keyword of `Scene.rescaled`, and whether it is the outer one."""

    name: str
    outside: bool = False

    def describe(self, value: float) -> str:
        """Put a value of this size into words, as in "an outer height of 120 mm"."""
        what, _, unit = self.name.rpartition("_")
        article = "an outer" if self.outside else "a"
        return f"{article} {what.replace('_', ' ')} of {value:g} {'mL' if unit == 'ml' else unit}"


_CAPACITY = Size("capacity_ml")


@dataclass(frozen=True, eq=False)
class Dimensions:
    """A container's true sizes.

    Attributes:
        profile_mm: (n, 2) heights and diameters of the interior.
        wall_mm: The wall's thickness.
        lip_mm: The rim's thickness.
        floor_mm: The height of the inner base above the table.
    """

    profile_mm: Floats
    wall_mm: float
    lip_mm: float
    floor_mm: float

    def size(self, size: Size) -> float:
        """Give one of its sizes, in the unit that ends the size's name."""
        heights_mm, diameters_mm = self.profile_mm.T
        if size.name == "capacity_ml":
            return profile_capacity_ml(self.profile_mm)
        if size.name == "height_mm":
            return float(heights_mm[-1]) + size.outside * self.floor_mm
        top_mm = float(diameters_mm[-1]) + size.outside * 2 * self.lip_mm
        if size.name == "top_diameter_mm":
            return top_mm
        widths_mm = diameters_mm + size.outside * 2 * self.wall_mm
        if size.name == "width_mm":
            return max(float(widths_mm.max()), top_mm)
        # The wall meets the base in a curve, so the bottom's width is that of the wall carried on down to it.
        lower_mm, higher_mm = np.interp(
            np.array([0.12, 0.24]) * heights_mm[-1], heights_mm, widths_mm
        ).tolist()
        return max(2 * lower_mm - higher_mm, lower_mm / 2)


@dataclass(frozen=True)
class SizeFit:
    """A container at the sizes that suit both its photo and its measurements.

    Attributes:
        dimensions: Those sizes.
        scale: The container's scale.
        capacity_spread: The standard deviation of the log of its capacity.
    """

    dimensions: Dimensions
    scale: Estimate
    capacity_spread: float


def at_scale(solid: Solid, scale: Estimate) -> SizeFit:
    """Give a container's sizes at a scale, with the proportions that the photo shows."""
    height_spread, width_spread, *_ = _error_spreads(solid)
    spread = math.hypot(3 * scale.spread, height_spread, 2 * width_spread)
    return SizeFit(_dimensions(solid, np.r_[scale.log, np.zeros(6)]), scale, spread)


def fit_sizes(solid: Solid, known: Mapping[Size, float], scale: Estimate | None = None) -> SizeFit:
    """Meet the known sizes with the least change to what the photo shows.

    Args:
        solid: The container.
        known: One or more of its sizes.
        scale: Its scale as measured in another way, if it was.

    Raises:
        SettingError: A size is implausible, or the sizes contradict each other or the photo.
    """
    for size, value in known.items():
        _check(solid, size, value)
    # With no other measurement the scale is free, so that one size alone leaves the proportions as they are.
    start = scale or Estimate(solid.scale_at(solid.prior.height_mm).log, 100.0)
    means = np.r_[start.log, np.zeros(6)]
    spreads = np.r_[start.spread, _error_spreads(solid)]
    targets = np.log(list(known.values()))

    def log_sizes(parameters: Floats) -> Floats:
        dimensions = _dimensions(solid, parameters)
        return np.log([dimensions.size(size) for size in (*known, _CAPACITY)])

    # Gauss–Newton. The sizes are met all but exactly, and their own errors count only toward the spreads.
    parameters = means
    for _ in range(6):
        current = log_sizes(parameters)
        slopes = np.array([log_sizes(parameters + step) - current for step in 1e-5 * np.eye(7)]).T / 1e-5
        jacobian = slopes[:-1]
        wanted = targets - current[:-1] + jacobian @ (parameters - means)
        system = np.vstack([jacobian * spreads / 5e-4, np.eye(7)])
        surprises = np.linalg.lstsq(system, np.r_[wanted / 5e-4, np.zeros(7)])[0]
        if np.abs(surprises).max() > 2 * _MOST_SURPRISE:
            break
        parameters = means + spreads * surprises
    if np.abs(surprises).max() > _MOST_SURPRISE or np.abs(log_sizes(parameters)[:-1] - targets).max() > 0.03:
        sizes = " and ".join(size.describe(value) for size, value in known.items())
        raise SettingError(
            f"{sizes} cannot be true of the container that the photo shows: check each, and its unit"
        )

    covariance = np.linalg.inv(np.diag(spreads**-2) + jacobian.T @ jacobian / _MEASURED_SPREAD**2)
    capacity_spread = 0.0 if _CAPACITY in known else math.sqrt(slopes[-1] @ covariance @ slopes[-1])
    fitted_scale = Estimate(float(parameters[0]), math.sqrt(covariance[0, 0]))
    return SizeFit(_dimensions(solid, parameters), fitted_scale, capacity_spread)


def _check(solid: Solid, size: Size, value: float) -> None:
    if size == Size("bottom_diameter_mm", outside=True) and solid.floor.value > _STEM:
        raise SettingError("the foot of a glass with a stem says nothing of its bowl: give another size")
    if not 0 < value < math.inf:
        raise SettingError(f"{size.describe(value)} is not a size: give a number above 0")
    usual = solid.scale_at(solid.prior.height_mm)
    ratio = value / at_scale(solid, usual).dimensions.size(size)
    scale = usual.value * (math.cbrt(ratio) if size == _CAPACITY else ratio)
    if how_odd := implausible(solid, scale):
        raise SettingError(f"{size.describe(value)} would make the container {how_odd}: check the unit")


def _error_spreads(solid: Solid) -> Floats:
    """The standard deviations of the parameters of `_dimensions` that follow the scale."""
    shape_spreads = np.array([_HEIGHT_SPREAD, _WIDTH_SPREAD, _TAPER_SPREAD, _BULGE_SPREAD])
    if solid.readable and not solid.contradicted:
        # From steeply above, the height is foreshortened and the base hidden. That costs a squat container most.
        steepness = max(solid.appearance.section.roundness) ** 3
        squatness = math.sqrt(2 * solid.radius / solid.height)
        shape_spreads[0] = math.hypot(_HEIGHT_SPREAD, _STEEP_SPREAD * steepness * squatness)
    else:
        shape_spreads *= _UNREADABLE_FACTOR
    return np.r_[shape_spreads, solid.wall.spread, solid.floor.spread]


def _dimensions(solid: Solid, parameters: Floats) -> Dimensions:
    """The container under logs of its scale, and of factors on its height, width, taper, bulge, wall and floor."""
    scale, taller, wider, taper, bulge, thicker, higher = parameters.tolist()
    height_mm = math.exp(scale) * solid.height
    shares, diameters = solid.profile.T
    widening = np.exp(wider + taper * (shares - 0.5) + bulge * 4 * shares * (1 - shares))
    profile_mm = height_mm * np.column_stack([shares * math.exp(taller), diameters * widening])
    wall_mm = height_mm * math.exp(solid.wall.log + thicker)
    return Dimensions(
        profile_mm, wall_mm, solid.lip * wall_mm, floor_mm=height_mm * math.exp(solid.floor.log + higher)
    )
