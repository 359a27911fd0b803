"""A scene as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ullage.geometry.classes import CONTENT_FILLS, OPAQUE_CONTENT, VOLUME_LIMITS_ML

if TYPE_CHECKING:
    from ullage.seeing.scene import Scene
    from ullage.seeing.seen import SeenContainer

# What to add to "can't tell", by what a `Fit` or a `Tilt` says that it needs.
HINTS = {
    "fill": "; --fill says what it holds",
    "other_fill": "; --into-fill says what it holds",
    "uncovered": "; --uncovered takes it off",
    None: "",
}
_HEADINGS = ("#", "kind", "box", "capacity", "fill", "liquid", "volume class", "content class", "scale")


def scene_table(scene: Scene, told: Mapping[int, SeenContainer] | None = None) -> str:
    """Lay out one row for each container, and say where a scale failed.

    `told` replaces some of the containers, by their numbers from 1.
    """
    if not scene.containers:
        return "no container found; --box points one out"
    containers = {**dict(enumerate(scene.containers, 1)), **(told or {})}
    table = aligned([_HEADINGS, *(_row(number, each) for number, each in containers.items())])
    numbers_by_reason = defaultdict(list)
    for number, each in containers.items():
        if each.scale_reason:
            numbers_by_reason[each.scale_reason].append(f"#{number}")
    notes = [
        f"no true scale for {', '.join(some)}, as {reason}" for reason, some in numbers_by_reason.items()
    ]
    return "\n".join([table, *notes])


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows of cells in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _row(number: int, container: SeenContainer) -> tuple[str, ...]:
    edges_ml = (0, *VOLUME_LIMITS_ML, "")
    volume, content = container.volume_class, container.content_class
    return (
        str(number),
        container.kind,
        ",".join(f"{corner:.0f}" for corner in container.box),
        f"{container.capacity_ml:.0f} mL{_range_text(*container.capacity_range_ml)}",
        _fill_text(container),
        "" if container.liquid_ml is None else f"{container.liquid_ml:.0f} mL",
        f"{volume} ({edges_ml[volume - 1]}–{edges_ml[volume]} mL)",
        f"{content} ({'opaque' if content == OPAQUE_CONTENT else format(CONTENT_FILLS[content - 1], '.0%')})",
        container.scale_source,
    )


def _fill_text(container: SeenContainer) -> str:
    if container.fill is None or container.fill_range is None:
        return f"can't tell: {container.reason}"
    low, high = container.fill_range
    return f"{container.fill:.0%}{_range_text(100 * low, 100 * high)}"


def _range_text(low: float, high: float) -> str:
    """A value that the user gave has no range."""
    return "" if round(low) == round(high) else f" ({low:.0f}–{high:.0f})"
