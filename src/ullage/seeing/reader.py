"""Reads boxes of a photo: runs the reader's network on each, and turns its maps into geometry."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ullage.errors import ModelError
from ullage.geometry.container import Floats
from ullage.geometry.shapes import kinds
from ullage.seeing.appearance import Appearance
from ullage.seeing.backbone import Floats32, thread_count
from ullage.seeing.photo import Photo
from ullage.seeing.reader_head import FLAGS, ROWS, SHIPPED, VIEW_UNITS, Outputs, ReaderWeights, read_tensors
from ullage.seeing.section import STATIONS, Box, Point, Section, off_axis
from ullage.seeing.window import GRID, Window

# The mirrored view lies this many rows of the grid lower, which is half a patch.
_LOWER_ROWS = 2
# One view is enough where its flags are this sure, and the level's range is this narrow a share of the height.
_SURE, _NARROW_RANGE = 0.9, 0.12
# On the real val frames, though not on renders, the network puts the level too high by this share of the height.
_LEVEL_BIAS = 0.01
_COLUMNS, _ROWS = (np.arange(count) + 0.5 for count in GRID)


class Glance(NamedTuple):
    """One view of one box.

    Attributes:
        appearance: What the view shows.
        rows_px: The middles of 64 even bands of the photo's rows, from the top down.
        probabilities: For each band, the probability that the centre of the liquid's surface lies in it.
    """

    appearance: Appearance
    rows_px: Floats
    probabilities: Floats


@dataclass(frozen=True)
class Reader:
    """Tells the shape, the level and the kind of the container in a box. Threads may share one."""

    weights: ReaderWeights

    def read(self, photo: Photo, boxes: Sequence[Box]) -> list[Appearance]:
        """Return what each box shows."""
        return [
            _lowered(placed(each, photo.size_px[1], photo.focal_px)) for each in self.read_crops(photo, boxes)
        ]

    def read_crops(self, photo: Photo, boxes: Sequence[Box], *, twice: bool = False) -> list[Appearance]:
        """Return what each box shows, as if the camera were aimed at it.

        If one view of a box leaves any doubt, or with `twice`, it is averaged with a second view. That is mirrored,
        and half a patch lower. A false level seldom survives it, so it widens the range.
        """
        with ThreadPoolExecutor(thread_count()) as pool:
            return list(pool.map(partial(self._read_crop, photo, twice=twice), boxes))

    def glance(self, photo: Photo, box: Box, *, mirrored: bool = False) -> Glance:
        """Read one box in just one of the two views, however unsure that is. It suits a video's frames."""
        window = Window.around(box)
        view = self._view(photo, window, mirrored)
        appearance = placed(decode(view, box, window), photo.size_px[1], photo.focal_px)
        return Glance(
            appearance, window.y + _ROWS * window.cell_px[1], _softmax(view.rows[0, ROWS.index("level")])
        )

    def _read_crop(self, photo: Photo, box: Box, *, twice: bool) -> Appearance:
        window = Window.around(box)
        first = self._view(photo, window, mirrored=False)
        appearance = decode(first, box, window)
        if not twice and _is_clear(appearance):
            return appearance
        second = self._view(photo, window, mirrored=True)
        return decode(Outputs(*map(np.concatenate, zip(first, second, strict=True))), box, window)

    def _view(self, photo: Photo, window: Window, mirrored: bool) -> Outputs[Floats32]:
        """Run the network on one view, and return its outputs on the grid of `window`."""
        if not mirrored:
            return self.weights.run(window.crop(photo.image, photo.size_px), window.log_aspect)
        lower = replace(window, y=window.y + _LOWER_ROWS * window.cell_px[1])
        outputs = self.weights.run(lower.crop(photo.image, photo.size_px)[:, ::-1], window.log_aspect)
        aligned = (np.arange(GRID[1]) - _LOWER_ROWS).clip(0)
        return outputs._replace(masks=outputs.masks[:, :, aligned, ::-1], rows=outputs.rows[:, :, aligned])


def load_reader(model: str | os.PathLike[str] | None = None) -> Reader:
    """Return the shipped reader, or the one in the file `model`. A file is read once, and again if it changes."""
    path = SHIPPED if model is None else Path(model)
    try:
        return _load_reader(path.resolve(), path.stat().st_mtime_ns)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None


@lru_cache(maxsize=2)
def _load_reader(path: Path, _version: int) -> Reader:
    return Reader(ReaderWeights.of(read_tensors(path)))


def placed(appearance: Appearance, photo_height_px: float, focal_px: float) -> Appearance:
    """Correct the perspective of an appearance for its place in the photo."""
    section = appearance.section
    nearer, longer = off_axis(section.rim_px[1], section.base_px[1], photo_height_px, focal_px)
    section = replace(section, nearness=section.nearness * nearer, stretch=section.stretch * longer)
    return replace(appearance, section=section)


def decode(views: Outputs[Floats32], box: Box, window: Window) -> Appearance:
    """Turn the network's outputs for one or more views of the same window into an appearance."""
    section_mask, outline_mask = _sigmoid(views.masks[:, :2]).mean(0)
    base_probabilities, rim_probabilities, level_probabilities = _softmax(views.rows).mean(0)
    rim_row = float(_percentiles(rim_probabilities, 0.5))
    base_row = max(float(_percentiles(base_probabilities, 0.5)), rim_row + 2)

    widths = section_mask.sum(axis=1)
    middles = section_mask @ _COLUMNS / (widths + 1e-9)
    weights = np.sqrt(widths * ((rim_row - 1 < _ROWS) & (base_row + 1 > _ROWS))) + 1e-6
    axis = np.polyfit(_ROWS, middles, 1, w=weights)
    base, rim = window.to_photo(np.array([(np.polyval(axis, row), row) for row in (base_row, rim_row)]))
    radii = np.maximum(np.interp(base_row + STATIONS * (rim_row - base_row), _ROWS, widths), 1) / 2
    log_nearness, log_stretch, *roundness = views.view.mean(0) * VIEW_UNITS
    below, above = np.clip(roundness, -0.5, 0.95).tolist()
    section = Section(
        base_px=_point(base),
        rim_px=_point(rim),
        radii_px=tuple((radii * window.cell_px[0]).tolist()),
        nearness=float(np.exp(log_nearness)),
        stretch=float(np.exp(log_stretch)),
        roundness=(below, above),
    )
    level_rows = _percentiles(level_probabilities, np.array([0.95, 0.75, 0.5, 0.25, 0.05]))
    low, lower, middle, upper, high = np.clip((base_row - level_rows) / (base_row - rim_row), 0, 1).tolist()
    flags = dict(zip(FLAGS, _sigmoid(views.flags.mean(0)).tolist(), strict=True))
    probabilities = dict(zip(kinds(), _softmax(views.kinds).mean(0).tolist(), strict=True))
    # The network names a kind by its shape, and an opaque thing in the shape of a glass is a cup.
    probabilities["cup"] += flags["opaque"] * probabilities["glass"]
    probabilities["glass"] *= 1 - flags["opaque"]
    return Appearance(
        box=box,
        section=section,
        outline_px=_outline(outline_mask, window),
        level=(low, middle, high),
        kinds=probabilities,
        flags=flags,
        level_quartiles=(lower, upper),
    )


def _lowered(appearance: Appearance) -> Appearance:
    """Take the network's bias off the level. The top of its range stays, so that a brimful glass lies within it."""
    low, middle, high = appearance.level
    return replace(appearance, level=(max(low - _LEVEL_BIAS, 0), max(middle - _LEVEL_BIAS, 0), high))


def _is_clear(appearance: Appearance) -> bool:
    """Tell whether it is plainly an upright container, and either hides its content or shows a sharp level."""
    flags, (low, _, high) = appearance.flags, appearance.level
    is_hidden = flags["shows"] < 1 - _SURE
    is_sharp = flags["shows"] > _SURE and high - low < _NARROW_RANGE
    return min(flags["container"], flags["upright"]) > _SURE and (is_hidden or is_sharp)


# SciPy has these two, but importing it would take a fifth of the time that a cold start may.
def _sigmoid(logits: Floats32) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits.astype(float) / 2)


def _softmax(logits: Floats32) -> Floats:
    weights = np.exp(logits.astype(float) - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def _percentiles(probabilities: Floats, shares: float | Floats) -> Floats:
    return np.asarray(
        np.interp(shares, np.r_[0, np.cumsum(probabilities)], np.arange(len(probabilities) + 1))
    )


def _outline(mask: Floats, window: Window) -> tuple[Point, ...]:
    """Trace the mask in the photo's pixels, down its leftmost edge and up its rightmost."""
    padded = np.pad(mask, ((0, 0), (1, 1)))
    rows = np.flatnonzero(mask.max(axis=1) > 0.5)

    def edge(profiles: Floats) -> Floats:
        first = (profiles > 0.5).argmax(axis=1)
        inside, outside = (profiles[np.arange(len(rows)), first - step] for step in (0, 1))
        return first - 0.5 - (inside - 0.5) / (inside - outside)

    left, right = edge(padded[rows]), GRID[0] - edge(padded[rows, ::-1])
    cells = np.column_stack([np.r_[left, right[::-1]], np.r_[rows, rows[::-1]] + 0.5])
    return tuple(_point(point) for point in window.to_photo(cells))


def _point(pair: Floats) -> Point:
    return float(pair[0]), float(pair[1])
