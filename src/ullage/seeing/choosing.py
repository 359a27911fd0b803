"""Chooses the one container that a photo or a video is about."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ullage.errors import PhotoError
from ullage.seeing.appearance import area, overlap
from ullage.seeing.seen import SeenContainer

# A container whose box covers less than this share of a video's frame is background.
SMALLEST_SHARE = 0.02
# A rival that covers this share of the largest container's area makes the choice a guess.
RIVAL_SHARE = 0.5
# A container that is poured into covers at least this share of the area of the one that pours.
_TARGET_SHARE = 0.15


class SeveralContainersError(PhotoError):
    """Several containers are about as large, so the caller has to choose one."""


def main_container(containers: Iterable[SeenContainer]) -> SeenContainer:
    """Choose the upright container that is clearly the largest in the picture.

    Raises:
        PhotoError: None is upright.
        SeveralContainersError: Several are about as large. The message lists their boxes.
    """
    standing = sorted((each for each in containers if each.upright), key=lambda each: -area(each.box))
    if not standing:
        raise PhotoError("no upright container can be seen: give a box around it, or its sizes")
    if len(standing) > 1 and area(standing[1].box) > RIVAL_SHARE * area(standing[0].box):
        boxes = " or ".join(",".join(f"{edge:.0f}" for edge in each.box) for each in standing[:4])
        raise SeveralContainersError(
            f"several containers can be seen: give the box of the one that is poured into, {boxes}"
        )
    return standing[0]


def possible_targets(containers: Sequence[SeenContainer]) -> list[SeenContainer]:
    """Give the containers of a video's frame that may be poured into: upright, and not a kettle held over one."""
    standing = [each for each in containers if each.upright]
    return [one for one in standing if not any(_is_held_over(one, other) for other in standing)]


def _is_held_over(source: SeenContainer, target: SeenContainer) -> bool:
    _, top, _, bottom = target.box
    is_above = source.box[3] < (top + bottom) / 2 and overlap(source.box, target.box) > 0
    return source.opaque and is_above and area(target.box) > _TARGET_SHARE * area(source.box)
