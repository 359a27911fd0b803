"""Keeps a box on one container from frame to frame, and notices when it is hidden, gone or changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from ullage.errors import PhotoError
from ullage.geometry.container import Container
from ullage.geometry.unmeasured import as_container
from ullage.seeing.appearance import Appearance, area, overlap
from ullage.seeing.choosing import RIVAL_SHARE, SMALLEST_SHARE, main_container, possible_targets
from ullage.seeing.finder import find_containers
from ullage.seeing.level import is_readable
from ullage.seeing.photo import Photo
from ullage.seeing.reader import Glance, Reader
from ullage.seeing.scene import Scene
from ullage.seeing.section import Box, Section

# The shape is that of the median frame among this many.
_SETTLING_FRAMES = 5
# Searching a whole frame costs several readings, so it is done only this often.
_SEARCH_EVERY_S = 0.5
# A jug may stand beside the cup at first. If there is still no telling them apart after this long, that is an error.
_AMBIGUOUS_S = 2.0
# A container that has not been recognised for this long is gone.
_LOST_S = 1.0
# A container is still the same while its height and its radii are within this share of the settled ones.
_SAME_SHAPE = 0.15
# The box moves once the rim has, by this share of the height. A box that moved with each frame's noise would drift.
_MOVED = 0.04


class State(Enum):
    """What a `BoxFollower` is doing."""

    SEARCHING = auto()
    SETTLING = auto()
    FOLLOWING = auto()


class BoxFollower:
    """Finds a container, settles on one shape for it, and reads it in each frame.

    Args:
        reader: The network that reads a box.
        box: Where the container is. With none, it is searched for.

    Attributes:
        state: What it is doing.
        shape: The settled interior, at its likeliest size. It is None unless the state is FOLLOWING.
        appearance: How it looked when it was settled on, or last moved. It is None likewise.
        lost: Whether a container was being followed, and none has been settled on since it went.
    """

    def __init__(self, reader: Reader, box: Sequence[float] | None) -> None:
        self._reader, self._given_box = reader, box
        self.state = State.SEARCHING
        self.shape: Container | None = None
        self.appearance: Appearance | None = None
        self.lost = False
        self._box: Box | None = None
        self._settling: list[Appearance] = []
        self._settled: Appearance | None = None
        self._mirrored = False
        self._recognised_s = 0.0
        self._next_search_s = -np.inf
        self._ambiguous_since_s: float | None = None

    def read(self, photo: Photo, time_s: float) -> Glance | None:
        """Read the container in a frame. It is None if the container is not to be seen in it.

        Raises:
            PhotoError: The given box is not in the frame, or several containers are about as large.
        """
        if self.state is State.SEARCHING and not self._search(photo, time_s):
            return None
        assert self._box is not None
        # The two views err differently, so taking them in turn averages those errors at no cost.
        glance = self._reader.glance(photo, self._box, mirrored=self._mirrored)
        self._mirrored = not self._mirrored
        if not self._recognises(glance.appearance):
            if time_s - self._recognised_s >= _LOST_S:
                self._lose()
            return None
        self._recognised_s = time_s
        if self.state is State.SETTLING:
            self._settle(glance.appearance, photo)
        else:
            self._keep_up(glance.appearance)
        return glance

    def _search(self, photo: Photo, time_s: float) -> bool:
        """Look for a box to settle on, and tell whether there is one."""
        if self._given_box is not None:
            box = photo.checked_box(self._given_box)
        elif time_s >= self._next_search_s and (found := self._find(photo, time_s)):
            box = found
        else:
            return False
        self.state, self._box, self._settling, self._recognised_s = State.SETTLING, box, [], time_s
        return True

    def _find(self, photo: Photo, time_s: float) -> Box | None:
        self._next_search_s = time_s + _SEARCH_EVERY_S
        scene = Scene.of(find_containers(self._reader, photo), photo.intrinsics)
        candidates = [each for each in possible_targets(scene.containers) if self._may_be(each.box, photo)]
        try:
            box = main_container(candidates).box if candidates else None
        except PhotoError:
            if self._ambiguous_since_s is None:
                self._ambiguous_since_s = time_s
            if not self.lost and time_s - self._ambiguous_since_s >= _AMBIGUOUS_S:
                raise
            return None
        self._ambiguous_since_s = None
        return box

    def _may_be(self, box: Box, photo: Photo) -> bool:
        """Tell the container from the background, which must not take its place while it is hidden."""
        if self.lost and self._box is not None:
            return overlap(box, self._box) > 0.2 or area(box) > RIVAL_SHARE * area(self._box)
        return area(box) >= SMALLEST_SHARE * photo.size_px[0] * photo.size_px[1]

    def _recognises(self, appearance: Appearance) -> bool:
        if not is_readable(appearance):
            return False
        if self._settled is not None:
            return _same_shape(appearance.section, self._settled.section)
        return True

    def _settle(self, appearance: Appearance, photo: Photo) -> None:
        # A container that is still being put down has to come to rest first.
        self._settling = [each for each in self._settling if _same_shape(appearance.section, each.section)]
        self._settling.append(appearance)
        if len(self._settling) < _SETTLING_FRAMES:
            return
        by_squatness = sorted(self._settling, key=lambda each: each.section.profile()[:, 1].mean())
        self._settled = by_squatness[len(by_squatness) // 2]
        (seen,) = Scene.of([self._settled], photo.intrinsics).containers
        self.state, self.lost = State.FOLLOWING, False
        self.shape, self.appearance = as_container(seen), self._settled

    def _keep_up(self, appearance: Appearance) -> None:
        """Move the box, so that the rim has the place in it that it had when the shape was settled."""
        assert self._settled is not None
        moved_px = np.subtract(appearance.section.rim_px, self._settled.section.rim_px)
        x1, y1, x2, y2 = (self._settled.box + np.tile(moved_px, 2)).tolist()
        if np.hypot(x1 - appearance.box[0], y1 - appearance.box[1]) > _MOVED * (y2 - y1):
            self._box = x1, y1, x2, y2
            self.appearance = replace(appearance, box=self._box)

    def _lose(self) -> None:
        self.lost |= self.state is State.FOLLOWING
        self.state, self.shape, self.appearance, self._settled = State.SEARCHING, None, None, None


def _same_shape(section: Section, other: Section) -> bool:
    heights = abs(section.height_px / other.height_px - 1)
    radii = np.abs(np.subtract(section.radii_px, other.radii_px)).mean() / np.mean(other.radii_px)
    return bool(max(heights, radii) < _SAME_SHAPE)
