"""Turns the network's estimates into the fields of a reading."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ullage.geometry.container import Container, area_ml_per_mm
from ullage.geometry.unmeasured import Unmeasured
from ullage.hearing.model import AIR_COLUMN, POURED, RISE, RISEN, ROOM
from ullage.hearing.sizing import sized_by_ear
from ullage.hearing.spectrogram import Floats32


def fields_of(estimate: Floats32, container: Container | None) -> dict[str, Any]:
    """Give a (quantities, 3) estimate as the fields of `Measures`. A container replaces guesses with geometry."""
    level, rise, mouth, _, poured, room = estimate.tolist()
    fields = {
        "air_column_mm": level[1],
        "air_column_range_mm": (level[0], level[2]),
        "room_ml": room[1],
        "room_range_ml": (room[0], room[2]),
        "rise_mm_per_s": rise[1],
        "rise_range_mm_per_s": (rise[0], rise[2]),
        "flow_ml_per_s": heard_flow_ml_per_s(estimate),
        "mouth_mm": mouth[1],
        "mouth_range_mm": (mouth[0], mouth[2]),
        "poured_ml": poured[1],
        "poured_range_ml": (poured[0], poured[2]),
    }
    return (
        fields if container is None else fields | _by_geometry(estimate, *at_heard_size(container, estimate))
    )


def vague_fields(estimate: Floats32) -> dict[str, Any]:
    """Give the fields of a reading for an estimate that cannot be steered by."""
    low_mm, level_mm, high_mm = estimate[AIR_COLUMN].tolist()
    return {"vague_air_column_mm": level_mm, "vague_range_mm": (low_mm, high_mm)}


def heard_flow_ml_per_s(estimate: Floats32) -> float:
    """Give the flow that an estimate implies: its rise, times the millilitres in a millimetre so far."""
    return float(estimate[RISE, 1] * estimate[POURED, 1] / max(estimate[RISEN, 1], 0.1))


def at_heard_size(container: Container, estimate: Floats32) -> tuple[Container, float]:
    """Give `container` at its likeliest size, and the factor by which its volumes may be off."""
    if isinstance(container, Unmeasured):
        return sized_by_ear(container, estimate[:ROOM])
    return container, 1.0


def _by_geometry(estimate: Floats32, container: Container, factor: float) -> dict[str, Any]:
    levels_mm = np.minimum(estimate[AIR_COLUMN], container.height_mm, dtype=float)
    starts_mm = levels_mm[1] + estimate[RISEN]
    most_ml, liquid_ml, least_ml, *before_ml = container.liquid_ml(
        np.concatenate([levels_mm, starts_mm])
    ).tolist()
    least_poured_ml, poured_ml, most_poured_ml = (liquid_ml - start_ml for start_ml in before_ml)
    low_mm, level_mm, high_mm = levels_mm.tolist()
    ml_per_mm = area_ml_per_mm(container.diameter_mm(level_mm))
    mouth_mm = container.top_diameter_mm
    capacity_ml = container.capacity_ml
    return {
        "air_column_mm": level_mm,
        "air_column_range_mm": (low_mm, high_mm),
        "liquid_ml": liquid_ml,
        "liquid_range_ml": (least_ml / factor, most_ml * factor),
        "capacity_ml": capacity_ml,
        "capacity_range_ml": (capacity_ml / factor, capacity_ml * factor),
        "fill": liquid_ml / capacity_ml,
        "fill_range": (least_ml / capacity_ml, most_ml / capacity_ml),
        "room_ml": capacity_ml - liquid_ml,
        "room_range_ml": ((capacity_ml - most_ml) / factor, (capacity_ml - least_ml) * factor),
        "flow_ml_per_s": float(estimate[RISE, 1]) * ml_per_mm,
        "mouth_mm": mouth_mm,
        "mouth_range_mm": (mouth_mm / math.cbrt(factor), mouth_mm * math.cbrt(factor)),
        "poured_ml": poured_ml,
        "poured_range_ml": (least_poured_ml / math.sqrt(factor), most_poured_ml * math.sqrt(factor)),
    }
