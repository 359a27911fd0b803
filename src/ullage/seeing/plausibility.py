"""Notices a scale that no container of the shape that is seen can have, as a mistaken unit gives."""

from __future__ import annotations

from ullage.seeing.solid import Solid

# How far a container may be from the usual size for its shape: a vial at one end, a bucket at the other.
# A length in centimetres that is taken for millimetres, or the reverse, is ten times out.
_LEAST_RATIO, _MOST_RATIO = 0.25, 5.0


def implausible(solid: Solid, scale: float) -> str | None:
    """Say how far from usual a container would be at `scale`, or give None if it can be that size."""
    ratio = scale / solid.scale_at(solid.prior.height_by_shape_mm).value
    if _LEAST_RATIO <= ratio <= _MOST_RATIO:
        return None
    how = f"{ratio:.0f} times as large as" if ratio > 1 else f"{1 / ratio:.0f} times smaller than"
    return f"{how} is usual for its shape"
