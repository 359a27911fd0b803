"""Evidence of a level from what changes in the picture, for where a sleeve or stripes mislead the reader.

Print, ribs and the background stay where they are. While a container fills, the picture stirs at the surface and
under it, and is still above it.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates
from scipy.special import softmax

from ullage.geometry.container import Floats
from ullage.seeing.appearance import Appearance
from ullage.seeing.level_filter import HEIGHTS
from ullage.seeing.photo import Photo
from ullage.seeing.window import CROP_PX, GRID, Window

# A ring is sampled at these of its 97 points, on its far wall and on its near one. The rest bend the light too much.
_RING_POINTS, _FAR, _NEAR = 97, slice(8, 41), slice(56, 89)
# The time constants of the picture's recent past, and of the flicker that sharp edges have even when nothing moves.
_PAST_S, _FLICKER_S = 1.0, 3.0
# Each cue is blurred by these numbers of levels, and differentiated this many times.
_FILTERS = ((1.5, 0), (8, 0), (2.5, 1), (7, 1))
# The weight of each filter (columns) of each cue, from benchmarks/surface_motion.py.
_WEIGHTS = np.array(
    [
        (1.1, 2.0, -0.5, -2.5),  # Change since the last frame, on the near wall
        (1.1, 1.3, 0.1, 2.0),  # and on the far one.
        (-0.2, 0.5, 0.6, 0.2),  # Change from the recent past, on the near wall
        (1.1, -2.4, 0.3, 3.6),  # and on the far one.
        (0.0, 0.3, -0.1, 1.2),  # A new edge on the near wall, with its sign
        (1.5, -2.4, 0.1, -0.3),  # and without.
    ]
)
# Something has come in front if this share of the near wall changes at once, by this much of 255 in some colour.
# The picture's past then says nothing for this long.
_DISTURBED_SHARE, _DISTURBED_CHANGE, _DISTURBED_S = 0.3, 14, 2.0


class SurfaceMotion:
    """Compares each frame with those before it, on the wall of one container that stays where it is.

    Attributes:
        appearance: The container.
    """

    def __init__(self, appearance: Appearance) -> None:
        self.appearance = appearance
        section = appearance.section
        self._window = Window.around(appearance.box)
        rings_px = np.array([section.ring_px(section.along(height), _RING_POINTS) for height in HEIGHTS])
        walls_px = np.array([rings_px[:, _NEAR], rings_px[:, _FAR]])
        # (row and column of the crop, wall, level, angle)
        self._points = np.moveaxis(self._window.to_grid(walls_px) * CROP_PX / GRID - 0.5, -1, 0)[::-1]
        self._last_s: float | None = None
        self._disturbed_s = -math.inf
        self._last_colours = self._past = self._flicker = np.zeros(walls_px.shape[:-1])

    def probabilities(self, photo: Photo, time_s: float) -> Floats | None:
        """Take a frame, and give the probability of each of `HEIGHTS`; None if the whole view has just changed."""
        scores = np.tensordot(_WEIGHTS, self.features(photo, time_s))
        return None if time_s - self._disturbed_s < _DISTURBED_S else softmax(scores)

    def features(self, photo: Photo, time_s: float) -> Floats:
        """Take a frame, and give the (cue, filter, level) features of how it differs from those before it."""
        planes = np.moveaxis(self._window.crop(photo.image, photo.size_px), -1, 0)
        colours = np.array(
            [map_coordinates(plane, self._points, float, order=1, mode="nearest") for plane in planes]
        )
        walls = colours.mean(axis=0)
        if self._last_s is None:
            self._last_s, self._last_colours, self._past = time_s, colours, walls
        change = colours - self._last_colours
        if (np.abs(change[:, 0]).max(axis=0) > _DISTURBED_CHANGE).mean() > _DISTURBED_SHARE:
            self._disturbed_s = time_s

        motion, from_past = _magnitude(change.mean(axis=0)), walls - self._past
        edge = np.gradient(gaussian_filter1d(from_past[0], 1, axis=0), axis=0)
        cues = [*(motion - self._flicker), *_magnitude(from_past), np.tanh(edge), np.log1p(np.abs(edge))]
        elapsed_s, self._last_s, self._last_colours = time_s - self._last_s, time_s, colours
        self._flicker = self._flicker + (1 - math.exp(-elapsed_s / _FLICKER_S)) * (motion - self._flicker)
        self._past = self._past + (1 - math.exp(-elapsed_s / _PAST_S)) * from_past

        # The stream crosses a few angles at every level, which a median ignores.
        by_level = np.median(cues, axis=-1)
        filtered = [
            width**order * gaussian_filter1d(by_level, width, order=order, mode="nearest")
            for width, order in _FILTERS
        ]
        return np.stack(filtered, axis=1)


def _magnitude(change: Floats) -> Floats:
    """The size of each change, compressed so that a few bright bubbles do not dominate."""
    # The median is the camera's exposure, which moves the whole picture at once.
    return np.log1p(np.abs(change - np.median(change)))
