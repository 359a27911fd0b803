"""`watch`: readings by eye, from a video or a camera."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from ullage.files import StrPath
from ullage.geometry.container import Container, Floats, area_ml_per_mm
from ullage.geometry.unmeasured import SeenLike, as_container, fields_at_fill
from ullage.reading import Reading
from ullage.seeing.box_follower import BoxFollower
from ullage.seeing.camera import as_if_live, camera_frames
from ullage.seeing.level_filter import HEIGHTS, FilteredLevel, LevelFilter
from ullage.seeing.level_judge import LevelJudge
from ullage.seeing.photo import Photo, PhotoSource, load_photo
from ullage.seeing.reader import Glance, load_reader
from ullage.seeing.surface_motion import SurfaceMotion
from ullage.seeing.video import Frame, read_frames

READINGS_PER_S = 10
# The share of the opinion on "is it opaque?" that each frame has, so that one odd frame gives no level.
_OPACITY_RATE = 0.1
# A pour begins when the rise is surely above the first, in heights a second, and ends when it falls below the second.
_POURS_ABOVE, _STOPS_BELOW = 0.005, 0.01
_NOT_FOUND = "no upright container can be seen"


def watch(
    video: StrPath | int,
    container: Container | SeenLike | None = None,
    box: Sequence[float] | None = None,
    *,
    model: StrPath | None = None,
) -> Generator[Reading, None, None]:
    """Follow the level in a see-through container, in a video file or with a camera.

    It never looks ahead, and takes constant memory. The container may be filling, draining or still. A reading
    has no level while the container is opaque, hidden or not yet found.

    Args:
        video: A video file, or the number of a camera, counted from 0.
        container: Its interior, if that is known. With none, the shape is seen and the size is a guess, so
            the fill is good, and the millimetres and millilitres have wide ranges.
        box: (x1, y1, x2, y2) around the container, in pixels of the picture as a player shows it. By default,
            it is the upright container that is clearly the largest.
        model: A reader from `ullage train-photos reader`, in place of the shipped one.

    Yields:
        Ten readings for each second of video, or one for each frame if there are fewer.

    Raises:
        PhotoError: The video or the camera cannot be read, the box is not in the picture, or there is no box
            and several containers are about as large.
    """
    yield from Watcher(container, box, model=model).readings(video)


class Watcher:
    """Follows the level through frames that are given one at a time. The arguments are those of `watch`.

    Attributes:
        reason: Why the last reading has no level, or None if it has one.
    """

    def __init__(
        self,
        container: Container | SeenLike | None = None,
        box: Sequence[float] | None = None,
        *,
        model: StrPath | None = None,
    ) -> None:
        self.reason: str | None = _NOT_FOUND
        self._container = as_container(container)
        self._follower = BoxFollower(load_reader(model), box)
        self._start_afresh()

    def readings(self, video: StrPath | int, *, real_time: bool = False) -> Generator[Reading, None, None]:
        """Give the readings of a video file or of a camera's number. Closing the iterator releases it.

        With `real_time`, a file is replayed at its own pace, and frames are dropped if reading falls behind.
        """
        with closing(camera_frames(video) if isinstance(video, int) else read_frames(video)) as frames:
            is_paced = real_time and not isinstance(video, int)
            for frame in _sampled(as_if_live(frames) if is_paced else frames):
                yield self.feed(frame.photo(), frame.time_s)

    def feed(self, frame: PhotoSource | Photo, time_s: float) -> Reading:
        """Read one frame, of any kind that `look` takes, and tell what is known at its time.

        The frames of one watcher have one size, and come in order at about ten a second.
        """
        photo = load_photo(frame)
        glance = self._follower.read(photo, time_s)
        if glance is None and self._follower.shape is None:
            self._start_afresh()
        level = self._level(glance, self._by_motion(photo, time_s), time_s)
        shape = self._follower.shape
        if isinstance(level, str) or shape is None:
            self.reason = level if isinstance(level, str) else "its shape is not settled yet"
            self._pouring = False
            return Reading(time_s, fault="missing_cup" if self._follower.lost else None, seen=True)
        self.reason = None
        if self._pouring:
            self._pouring = level.rise_per_s > _STOPS_BELOW
        else:
            self._pouring = level.rise_range_per_s[0] > _POURS_ABOVE
        return Reading(time_s, self._pouring, seen=True, **self._fields(level, self._container or shape))

    def _start_afresh(self) -> None:
        """Forget the container, since the next one may be another."""
        self._filter = LevelFilter()
        self._opacity: float | None = None
        self._first_fill: float | None = None
        self._motion: SurfaceMotion | None = None
        self._judge = LevelJudge()
        self._pouring = False

    def _by_motion(self, photo: Photo, time_s: float) -> Floats | None:
        """Give the probability of each height by what has changed in the picture, if that tells anything."""
        appearance = self._follower.appearance
        if appearance is None:
            return None
        if self._motion is None or self._motion.appearance is not appearance:
            self._motion = SurfaceMotion(appearance)
        return self._motion.probabilities(photo, time_s)

    def _level(self, glance: Glance | None, by_motion: Floats | None, time_s: float) -> FilteredLevel | str:
        """Give the level in a frame, or else the reason why there is none."""
        if glance is None:
            return _NOT_FOUND
        flags = glance.appearance.flags
        opacity = max(flags["opaque"], 1 - flags["shows"])
        usual = opacity if self._opacity is None else self._opacity
        self._opacity = usual + _OPACITY_RATE * (opacity - usual)
        if max(opacity, self._opacity) > 0.5:
            return "it is opaque"
        by_reader = _height_probabilities(glance)
        level = self._filter.update(time_s, by_reader, by_motion)

        is_disturbed = by_motion is None and self._motion is not None
        stands_out = self._judge.stands_out(
            level, by_reader, has_motion=by_motion is not None, is_disturbed=is_disturbed
        )
        return level if stands_out else "no level stands out"

    def _fields(self, level: FilteredLevel, container: Container) -> dict[str, Any]:
        """Turn a level into the fields of a reading."""
        air_columns_mm = container.height_mm * (1 - np.array([level.height, *level.height_range]))
        fill, least, most = container.fill(air_columns_mm).tolist()
        if self._first_fill is None:
            self._first_fill = fill
        fields = fields_at_fill(container, fill, (least, most))
        ml_per_mm = area_ml_per_mm(container.diameter_mm(air_columns_mm[0]))
        rise_mm_per_s = level.rise_per_s * container.height_mm
        poured = [max(each - self._first_fill, 0) for each in (least, fill, most)]
        low_ml, high_ml = fields["capacity_range_ml"]
        return fields | {
            "rise_mm_per_s": rise_mm_per_s,
            "rise_range_mm_per_s": tuple(rise * container.height_mm for rise in level.rise_range_per_s),
            "flow_ml_per_s": rise_mm_per_s * ml_per_mm,
            "poured_ml": poured[1] * container.capacity_ml,
            "poured_range_ml": (poured[0] * low_ml, poured[2] * high_ml),
        }


def _sampled(frames: Iterable[Frame]) -> Generator[Frame, None, None]:
    """Give the first frame of each tenth of a second."""
    last_tick = None
    for frame in frames:
        # A little early, so that rounded time stamps do not skip a frame that is on time.
        tick = math.floor(frame.time_s * READINGS_PER_S + 0.05)
        if tick != last_tick:
            last_tick = tick
            yield frame


def _height_probabilities(glance: Glance) -> Floats:
    """Turn the probabilities of the picture's rows into those of the filter's heights."""
    section = glance.appearance.section
    base_row, rim_row = section.base_px[1], section.rim_px[1]
    rows_px = base_row + (rim_row - base_row) * np.array([section.along(height) for height in HEIGHTS])
    weights = np.interp(rows_px, glance.rows_px, glance.probabilities, left=0, right=0) + 1e-12
    return weights / weights.sum()
