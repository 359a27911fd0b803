"""What one container looks like, before anything is known of its size."""

from __future__ import annotations

from dataclasses import dataclass

from ullage.seeing.section import Box, Point, Section


@dataclass(frozen=True)
class Appearance:
    """What the reader sees in one box.

    Attributes:
        box: The box that was read, in the photo's pixels.
        section: The interior.
        outline_px: The silhouette, with its handle, as a ring of points.
        level: The 5th, 50th and 95th percentile of the surface's place along the section's axis.
        kinds: A probability for each kind of container.
        flags: A probability for each of `reader_head.FLAGS`.
        level_quartiles: The 25th and 75th percentile of the surface's place.
    """

    box: Box
    section: Section
    outline_px: tuple[Point, ...]
    level: tuple[float, float, float]
    kinds: dict[str, float]
    flags: dict[str, float]
    level_quartiles: tuple[float, float]


def overlap(one: Box, other: Box) -> float:
    """Return the area that two boxes share, over the area that either covers."""
    shared = area(
        (max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3]))
    )
    return shared / max(area(one) + area(other) - shared, 1e-9)


def area(box: Box) -> float:
    """Return a box's area, which is 0 if its corners are in the wrong order."""
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
