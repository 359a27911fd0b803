"""How soon a container could overflow, judged cautiously from one reading."""

from __future__ import annotations

from ullage.geometry.container import area_ml_per_mm
from ullage.pouring.stop_target import time_to_cover_s
from ullage.reading import Range, Reading

# A level this close to the rim counts as overflowing.
BRIM_MM = 2.0
# With no rise to go by, the level is taken to rise as 80 mL/s raises it in a narrow glass.
_FASTEST_MM_PER_S = 30.0
# A level too vague to steer by still warns of the brim if its range reaches it, and its middle is this close.
_CLOSE_MM = 15.0
# A container has a neck if the same flow would rise this many times faster in its mouth than it does now.
_NECK_SPEEDUP = 2.0
# A mouth is often heard a little too wide, so only this share of its area counts.
_NECK_SHARE = 0.7
# An overflow must be far rarer than a range's miss, so the room is taken this many times as far down, in ratio.
_ROOM_CAUTION = 3


def time_to_brim_s(reading: Reading) -> float:
    """Tell how soon the brim could be reached, from the fullest level that a usable reading allows."""
    assert reading.air_column_range_mm is not None
    room_mm = reading.air_column_range_mm[0] - BRIM_MM
    rise = reading.rise_mm_per_s or 0.0
    fastest = reading.rise_range_mm_per_s[1] if reading.rise_range_mm_per_s else rise
    time_s = time_to_cover_s(room_mm, (rise + fastest) / 2)

    flow = reading.flow_ml_per_s or 0.0
    if reading.mouth_mm is None or flow <= _NECK_SPEEDUP * rise * area_ml_per_mm(reading.mouth_mm):
        return time_s
    # The level speeds up in a neck faster than sound can follow, so there the room in millilitres decides.
    under_mouth_ml = room_mm * area_ml_per_mm(reading.mouth_mm) * _NECK_SHARE
    room_ml = max(under_mouth_ml, _least_room_ml(reading))
    return min(time_s, time_to_cover_s(room_ml, flow))


def _least_room_ml(reading: Reading) -> float:
    if not reading.room_ml or reading.room_range_ml is None:
        return 0.0
    return reading.room_ml * (reading.room_range_ml[0] / reading.room_ml) ** _ROOM_CAUTION


def sure_room_s(reading: Reading) -> float:
    """Tell how much more flow a reading's range shows room for, however fast the level rises: 0 if it shows none."""
    level_range = _any_range_mm(reading)
    if level_range is None or not level_range[0] > BRIM_MM:
        return 0.0
    return (level_range[0] - BRIM_MM) / _FASTEST_MM_PER_S


def vaguely_at_brim(reading: Reading) -> bool:
    """Tell whether a reading with no usable level warns of a full container.

    The range's lower end alone would not do: it dips to the brim for a moment in many a pour that is far from full.
    """
    level_range = _any_range_mm(reading)
    if level_range is None:
        return False
    # A vague median is no guide: with nothing to go by, it is near the rim, where cups ring least. A range that ends
    # at the brim is lopsided, with its middle about a third of the way along.
    middle_mm = level_range[1] / 3 if reading.vague_range_mm else reading.air_column_mm
    return level_range[0] <= BRIM_MM and middle_mm is not None and middle_mm < _CLOSE_MM


def _any_range_mm(reading: Reading) -> Range | None:
    return reading.vague_range_mm or reading.air_column_range_mm
