"""The size of a container that was seen but not measured, from the photo and the sound together.

Two numbers are unknown: how much taller and how much wider the container is than the photo's guess. Each piece of
evidence is weighed by its error on real pours, as docs/look-then-pour.md describes. All spreads here are standard
deviations of natural logarithms.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from ullage.geometry.container import LARGEST_MM, SMALLEST_MM, Container, Floats
from ullage.geometry.ranges import WIDTH_OF_90, Z_90
from ullage.geometry.unmeasured import SeenShape, Unmeasured, fields_at_fill
from ullage.hearing.model import AIR_COLUMN, MOUTH, POURED, RISEN
from ullage.hearing.spectrogram import Floats32

# The factors that are tried on the height and on the width, as logarithms.
_LOG_FACTORS = np.linspace(-1.3, 1.3, 131)
_FINEST_SPREAD = 0.01
# How far a photo's ratio of width to height is off.
_PROPORTION_SPREAD = 0.08
# The air column at a pour's start is heard short, since the first liquid lands before there is a resonance.
_START_BIAS, _START_SPREAD = -0.05, 0.06
# The errors of a width that is heard, as shares of those that the network's ranges imply.
_MOUTH_ERROR, _VOLUME_ERROR = 1.4, 0.5
# Widths are heard a little narrow. benchmarks/heard_sizes.py measures this bias, and that of the start.
_WIDTH_BIAS = -0.02
# How often the fill in a photo is about right, and how often a container with no such fill starts empty.
_SEEN_FILL_HOLDS, _STARTS_EMPTY = 0.85, 0.5


def seen_fields(container: Container | None) -> dict[str, Any]:
    """Give the fields of a `Reading` for the level that was seen before the pour, or none if no level was."""
    if not isinstance(container, SeenShape):
        return {}
    still = {"rise_mm_per_s": 0.0, "rise_range_mm_per_s": (0.0, 0.0), "flow_ml_per_s": 0.0}
    return fields_at_fill(container, container.seen_fill, container.seen_fill_range) | still


def sized_by_ear(shape: Unmeasured, estimate: Floats32) -> tuple[Container, float]:
    """Give `shape` at its likeliest height and width.

    Args:
        shape: The container as it was seen.
        estimate: The network's (quantities, 3) estimate for the first pour since then.

    Returns:
        The container, and the factor by which its volumes may be off, nine times in ten.
    """
    by_sight = _by_sight(shape.scale_spread)
    by_start = _by_start(shape, estimate)
    by_width = _by_mouth(shape, estimate)
    # Which part of the wall the liquid has climbed depends on the height, so a first opinion of that is needed.
    height_mm = shape.height_mm * math.exp(_median(by_start * (by_sight @ by_width)))
    by_width = by_width * _by_volume(shape, estimate, height_mm)

    probabilities = by_start[:, None] * by_sight * by_width
    probabilities /= probabilities.sum()
    log_height, log_width = _median(probabilities.sum(axis=1)), _median(probabilities.sum(axis=0))
    log_volume_errors = (_LOG_FACTORS[:, None] - log_height) + 2 * (_LOG_FACTORS - log_width)
    spread = math.sqrt((probabilities * log_volume_errors**2).sum())

    profile_mm = np.array(shape.profile)
    sizes_mm = profile_mm.max(axis=0)
    new_sizes_mm = np.clip(sizes_mm * np.exp([log_height, log_width]), 1.01 * SMALLEST_MM, 0.99 * LARGEST_MM)
    return Container.from_profile(profile_mm * new_sizes_mm / sizes_mm), math.exp(Z_90 * spread)


@lru_cache(maxsize=16)
def _by_sight(scale_spread: float) -> Floats:
    """Give the photo's probability, up to a constant, of each (height, width) among the factors."""
    heights, widths = _LOG_FACTORS[:, None], _LOG_FACTORS
    # A volume that is known closely was measured in more than one way, so its proportions are known too.
    proportion_spread = min(_PROPORTION_SPREAD, 2 * scale_spread)
    return _student((heights + 2 * widths) / 3, scale_spread) * _student(widths - heights, proportion_spread)


def _by_start(shape: Unmeasured, estimate: Floats32) -> Floats:
    """Give each height's likelihood, from the air column that was heard when the pour began."""
    low_mm, level_mm, high_mm = estimate[AIR_COLUMN].tolist()
    start_mm = max(level_mm + float(estimate[RISEN, 1]), 1)
    spread = math.hypot(_START_SPREAD, (high_mm - low_mm) / start_mm / WIDTH_OF_90)
    # For each height that is tried, the share of it that was air.
    log_air_shares = math.log(start_mm / shape.height_mm) - _START_BIAS - _LOG_FACTORS
    empty = _student(log_air_shares, spread)
    part_full = np.where(log_air_shares < 0, np.exp(log_air_shares), 0)
    unseen = _STARTS_EMPTY * empty + (1 - _STARTS_EMPTY) * part_full
    if not isinstance(shape, SeenShape):
        return unseen
    fills = np.array([shape.seen_fill, *shape.seen_fill_range])
    log_seen, log_most, log_least = np.log(np.maximum(shape.air_column_mm(fill=fills), 1) / shape.height_mm)
    as_seen = _student(log_air_shares - log_seen, math.hypot(spread, (log_most - log_least) / WIDTH_OF_90))
    return _SEEN_FILL_HOLDS * as_seen + (1 - _SEEN_FILL_HOLDS) * unseen


def _by_mouth(shape: Container, estimate: Floats32) -> Floats:
    """Give each width's likelihood, from the mouth that is heard."""
    low_mm, mouth_mm, high_mm = np.maximum(estimate[MOUTH], 1).tolist()
    spread = _MOUTH_ERROR * math.log(high_mm / low_mm) / WIDTH_OF_90
    return _student(math.log(mouth_mm / shape.top_diameter_mm) - _WIDTH_BIAS - _LOG_FACTORS, spread)


def _by_volume(shape: Container, estimate: Floats32, height_mm: float) -> Floats | float:
    """Give each width's likelihood, from the millilitres that are heard in each millimetre of the rise."""
    level_mm, risen_mm = float(estimate[AIR_COLUMN, 1]), float(estimate[RISEN, 1])
    low_ml, poured_ml, high_ml = estimate[POURED].tolist()
    ends_mm = np.minimum(np.array([level_mm, level_mm + risen_mm]) / height_mm, 1) * shape.height_mm
    climbed_mm = ends_mm[1] - ends_mm[0]
    if low_ml <= 0 or climbed_mm < 1:
        return 1.0
    now_ml, before_ml = shape.liquid_ml(ends_mm)
    area_ratio = (poured_ml / risen_mm) / ((now_ml - before_ml) / climbed_mm)
    spread = _VOLUME_ERROR * math.log(high_ml / low_ml) / WIDTH_OF_90
    return _student(math.log(area_ratio) / 2 - _WIDTH_BIAS - _LOG_FACTORS, spread)


def _student(errors: Floats, spread: float) -> Floats:
    """Give the density of Student's t with 4 degrees of freedom. Either sense can be far out, and then yields."""
    spread = max(spread, _FINEST_SPREAD)
    return 0.375 / spread * (1 + (errors / spread) ** 2 / 4) ** -2.5


def _median(weights: Floats) -> float:
    """Give the median of the factors' logarithms under `weights`."""
    below = np.cumsum(weights)
    return float(np.interp(below[-1] / 2, below - weights / 2, _LOG_FACTORS))
