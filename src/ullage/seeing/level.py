"""Decides, from a container's appearance, where its liquid's surface is or why that cannot be told."""

from __future__ import annotations

from dataclasses import dataclass

from ullage.geometry.container import Container
from ullage.geometry.shapes import stretched_to_fit
from ullage.seeing.appearance import Appearance
from ullage.seeing.section import Section

# How much of the height the rim's and the base's own errors add to each side of the level's range.
_LEVEL_SLACK = 0.015
# With quartiles farther apart than this, a fill is little nearer the truth than "half full" is. The 90 % range would
# not do as the test: one faint rival to a plain level stretches it across the whole container.
_WIDEST_FILL_QUARTILES = 0.3
# Where the reader is unsure, as behind a sleeve, it is less right than it says. Each side of a range grows by this
# share of its width beyond that of a sharp one, which brings the val frames' ranges to nine in ten.
_WIDENING, _SHARP_RANGE = 0.25, 0.12


@dataclass(frozen=True)
class SeenLevel:
    """Where a liquid's surface is.

    Attributes:
        along: Its place on the section's axis, from 0 at the inner base to 1 at the rim.
        height_shares: The low end, the middle and the high end of its 90 % range, as shares of the inner height.
    """

    along: float
    height_shares: tuple[float, float, float]

    def fills(self, shape: Container) -> tuple[float, float, float]:
        """Give the three heights as shares of the capacity of `shape`."""
        low, middle, high = (shape.fill(shape.height_mm * (1 - share)) for share in self.height_shares)
        return low, middle, high


def is_container(appearance: Appearance) -> bool:
    """Tell whether the box holds a container at all."""
    return appearance.flags["container"] > 0.1


def is_readable(appearance: Appearance) -> bool:
    """Tell whether it is an upright container, the only thing whose section means anything."""
    return is_container(appearance) and appearance.flags["upright"] > 0.5


def seen_level(appearance: Appearance) -> SeenLevel | str:
    """Give the level of the liquid, or else the reason why it cannot be seen."""
    if not is_container(appearance):
        return "it does not look like a container"
    if not is_readable(appearance):
        return "it is not upright"
    if appearance.flags["shows"] < 0.5:
        return "it is opaque"

    section, (low, along, high) = appearance.section, appearance.level
    if appearance.flags["empty"] > 0.5 and along < 0.1:
        low = along = 0.0
    low, high = max(low - _LEVEL_SLACK, 0), min(high + _LEVEL_SLACK, 1)
    lower, upper = appearance.level_quartiles
    least, _, most = _level(section, lower, along, upper).fills(stretched_to_fit(section.profile()))
    if most - least > _WIDEST_FILL_QUARTILES:
        return "no level stands out"
    widening = _WIDENING * max(high - low - _SHARP_RANGE, 0)
    return _level(section, max(low - widening, 0), along, min(high + widening, 1))


def _level(section: Section, low: float, along: float, high: float) -> SeenLevel:
    return SeenLevel(
        along, (section.height_share(low), section.height_share(along), section.height_share(high))
    )
