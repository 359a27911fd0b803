"""How large a container is likely to be, from its kind and its shape alone."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ullage.geometry.container import Amount, Container, Floats
from ullage.geometry.shapes import PROPORTION_SPREAD, Shape, profile_capacity_ml, shapes
from ullage.seeing.estimate import Estimate

# The kinds that follow the trend.
_TREND_KINDS = ("glass", "stemware", "cup", "mug")
# Shapes are compared by their diameters at these shares of the height.
_HEIGHTS = np.linspace(0.08, 0.97, 12)
# How far a seen shape strays from the library's: in the log of its squatness, and in its form at equal squatness.
_SQUATNESS_SPREAD, _FORM_SPREAD = 0.14, 0.06
# Hands and mouths hold widths steadier than heights, so an unusually squat cup is mostly an unusually short one.
_HEIGHT_SHARE_OF_SQUATNESS = 0.6
# How often the reader's kind is wrong, however sure of it the reader is.
_KIND_ERROR_RATE = 0.1
# For those kinds, the trend counts this much beside the library. Its spread is that of the log of a length.
_TREND_WEIGHT, _TREND_SPREAD = 0.85, 0.13
# The logs of the heights, in millimetres, among which the best guess is sought.
_LOG_HEIGHTS = np.linspace(math.log(10), math.log(1_000), 400)


# The log of a drinking vessel's usual capacity in millilitres is the sum of its `trend_terms` times these. So slender
# ones and mugs hold more, and flared ones less. benchmarks/size_prior.py fits them to real cups and glasses.
CUP_TREND = (5.79, 0.85, -0.57, 0.41)


@dataclass(frozen=True)
class SizePrior:
    """What the library of everyday containers suggests of one that was seen.

    Attributes:
        height_mm: The inner height, by its kind and its shape.
        height_by_shape_mm: The inner height if its kind is mistaken, and only its shape counts.
        wall: The wall's thickness, as a share of the inner height.
        floor: The height of the inner base above the table, with any stem, as a share of the inner height.
    """

    height_mm: Estimate
    height_by_shape_mm: Estimate
    wall: Estimate
    floor: Estimate


@dataclass(frozen=True)
class _Library:
    """The shapes that are not held out, with one entry of each array for each."""

    shapes: list[Shape]
    interiors: list[Container]
    frequencies: Floats
    shares_of_kind: Floats
    squatnesses: Floats
    forms: Floats
    log_heights: Floats
    log_walls: Floats
    log_floors: Floats
    spreads: Floats


def size_prior(kinds: Mapping[str, float], profile: Floats, trend: Sequence[float] = CUP_TREND) -> SizePrior:
    """Weigh each shape of the library by how well it matches, and sum up their sizes.

    Args:
        kinds: The probability of each kind of container.
        profile: (n, 2) heights and diameters of the interior, as shares of its height.
        trend: How a drinking vessel's capacity follows its proportions.
    """
    library = _library()
    squatness, form = _squatness_and_form(profile)
    squatter = squatness - library.squatnesses
    misfit = (squatter / _SQUATNESS_SPREAD) ** 2 + ((form - library.forms) ** 2).mean(
        axis=1
    ) / _FORM_SPREAD**2
    # Student's heavy tails: a shape that the library lacks still finds its nearest relatives.
    likeness = (1 + misfit / 4) ** -3

    terms = trend_terms(profile, np.array([shape.kind == "mug" for shape in library.shapes], float))
    trend_logs = (terms @ trend - math.log(profile_capacity_ml(profile))) / 3
    trend_weights = _TREND_WEIGHT * np.array([shape.kind in _TREND_KINDS for shape in library.shapes])
    logs = library.log_heights - _HEIGHT_SHARE_OF_SQUATNESS * squatter
    logs += trend_weights * (trend_logs - logs)
    spreads = library.spreads + trend_weights * (_TREND_SPREAD - library.spreads)

    weights = likeness * _probabilities(kinds)
    return SizePrior(
        height_mm=Estimate(
            _best_guess(logs, spreads, weights), Estimate.mixture(logs, spreads, weights).spread
        ),
        height_by_shape_mm=Estimate.mixture(logs, spreads, likeness * library.frequencies),
        wall=Estimate.mixture(library.log_walls - logs, 0.3, weights),
        floor=Estimate.mixture(library.log_floors - logs, 0.3, weights),
    )


def typical(kinds: Mapping[str, float]) -> tuple[Floats, SizePrior]:
    """Give the likeliest profile, in shares of its height, for a container whose own shape cannot be read."""
    library, probabilities = _library(), _probabilities(kinds)
    best = int(probabilities.argmax())
    interior = library.interiors[best]
    # The height at which the likeliest shape would hold as much as each shape does.
    ratios = [each.capacity_ml / interior.capacity_ml for each in library.interiors]
    logs = library.log_heights[best] + np.log(ratios) / 3
    return np.array(interior.profile) / interior.height_mm, SizePrior(
        height_mm=Estimate(float(logs[best]), Estimate.mixture(logs, library.spreads, probabilities).spread),
        height_by_shape_mm=Estimate.mixture(logs, library.spreads, library.frequencies),
        wall=Estimate(float(library.log_walls[best] - logs[best]), 0.5),
        floor=Estimate(float(library.log_floors[best] - logs[best]), 0.5),
    )


def trend_terms(profile: Floats, is_mug: Amount) -> Floats:
    """Give the (…, 4) terms of the trend: 1, the logs of the slenderness and of the flare, and `is_mug`.

    The slenderness is the height over the typical diameter, and the flare is the mouth over the lower wall. Both are
    kept within the range where the trend holds.
    """
    squatness, form = _squatness_and_form(profile)
    slenderness, flare = np.clip([-squatness, math.log(form[-1] / form[1])], 0, (1, 0.5))
    return np.stack(np.broadcast_arrays(1.0, slenderness, flare, is_mug), axis=-1)


def _best_guess(logs: Floats, spreads: Floats, weights: Floats) -> float:
    """The log height whose capacity has the best expected score, exp(−|error| / truth).

    A mean would fall between two rivals, such as a tub and a mixing bowl, and be right for neither.
    """
    density = (weights / spreads) @ np.exp(-0.5 * ((_LOG_HEIGHTS - logs[:, None]) / spreads[:, None]) ** 2)
    expected = density @ _scores()
    # A mean over the peak moves smoothly with the photo, where the best of a grid would jump.
    return float(np.average(_LOG_HEIGHTS, weights=(expected / expected.max()) ** 40))


@cache
def _scores() -> Floats:
    """The score of each guessed height (columns) against each true one (rows)."""
    return np.exp(-np.abs(np.exp(3 * (_LOG_HEIGHTS - _LOG_HEIGHTS[:, None])) - 1))


def _probabilities(kinds: Mapping[str, float]) -> Floats:
    """The probability of each shape of the library, given those of the kinds."""
    library = _library()
    by_kind = library.shares_of_kind * [kinds[shape.kind] for shape in library.shapes]
    return (1 - _KIND_ERROR_RATE) * by_kind + _KIND_ERROR_RATE * library.frequencies


def _squatness_and_form(profile: Floats) -> tuple[float, Floats]:
    """The log of the typical diameter over the height, and the diameters over the typical one."""
    diameters = np.interp(_HEIGHTS, *profile.T)
    typical_diameter = math.sqrt((diameters**2).mean())
    return math.log(typical_diameter), diameters / typical_diameter


@cache
def _library() -> _Library:
    known = [shape for shape in shapes() if not shape.held_out]
    interiors = [shape.container for shape in known]
    described = [_squatness_and_form(np.array(each.profile) / each.height_mm) for each in interiors]
    common, kinds = np.array([shape.common for shape in known]), np.array([shape.kind for shape in known])
    return _Library(
        shapes=known,
        interiors=interiors,
        frequencies=common / common.sum(),
        shares_of_kind=common / ((kinds == kinds[:, None]) @ common),
        squatnesses=np.array([squatness for squatness, _ in described]),
        forms=np.array([form for _, form in described]),
        log_heights=np.log([each.height_mm for each in interiors]),
        log_walls=np.log([shape.wall_mm for shape in known]),
        log_floors=np.log([shape.base_mm + shape.stem_mm for shape in known]),
        spreads=np.hypot([shape.spread for shape in known], PROPORTION_SPREAD / math.sqrt(2)),
    )
