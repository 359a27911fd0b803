"""Proposes boxes that may hold containers, with a small network of our own on the backbone's features."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ullage.geometry.container import Floats
from ullage.geometry.shapes import kinds
from ullage.inference import open_session
from ullage.seeing.appearance import area, overlap
from ullage.seeing.backbone import PATCH_PX, WEIGHTS_FOLDER, WIDTH, Floats32, features
from ullage.seeing.photo import SMALLEST_PX, Photo
from ullage.seeing.section import Box

SHIPPED = WEIGHTS_FOLDER / "detector.onnx"
# Every photo is resized to about this many patches: 448×336 pixels, for the usual proportions.
PATCHES = 768
# The network answers for cells of this many pixels of the resized photo.
CELL_PX = PATCH_PX // 2
LEAST_SCORE = 0.25
_FEWEST_PATCHES_ACROSS = 8
_MOST_DETECTIONS = 100
# A closer look takes a square of this many patches, whose side is this many times the longer side of the box.
_CLOSE_PATCHES, _CONTEXT = 14, 1.7
# A box that comes this near the edge of that square, as a share of its side, may be cut off.
_EDGE_SHARE = 0.03


@dataclass(frozen=True)
class Detection:
    """An object in a photo.

    Attributes:
        box: Where it is, in the photo's pixels.
        score: How sure the detector is of it, from 0 to 1.
        names: How well each of some names fits it, from 0 to 1.
    """

    box: Box
    score: float
    names: dict[str, float]

    @property
    def name(self) -> str:
        """The name that fits best."""
        return max(self.names, key=self.names.__getitem__)

    def repeats(self, stronger: Detection) -> bool:
        """Tell whether this is the object of a `stronger` detection again, whole or in part."""
        small, large = sorted((area(self.box), area(stronger.box)))
        share = overlap(self.box, stronger.box)
        is_nested = share * (small + large) / (1 + share) > 0.85 * small
        return share > 0.55 or (is_nested and (share > 0.3 or self.score < 0.7 * stronger.score))


class CloserLook(NamedTuple):
    """What the surroundings of one detection show when they are enlarged.

    Attributes:
        same: What is found in its place, if anything.
        neighbours: The other objects.
        whole: Those of the neighbours that the edge of the view does not cut.
    """

    same: Detection | None
    neighbours: list[Detection]
    whole: list[Detection]


def detect(photo: Photo, model: Path = SHIPPED) -> list[Detection]:
    """Return the likely containers, best first. Their `names` are the probabilities of the kinds of container."""
    width, height = photo.size_px
    most = PATCHES // _FEWEST_PATCHES_ACROSS
    columns = int(np.clip(round((PATCHES * width / height) ** 0.5), _FEWEST_PATCHES_ACROSS, most))
    size_px = columns * PATCH_PX, PATCHES // columns * PATCH_PX
    return _detect_within(photo, (0, 0, width, height), size_px, model)


def detect_closely(photo: Photo, found: Detection, model: Path = SHIPPED) -> CloserLook:
    """Look again at the surroundings of one detection, enlarged."""
    corners = np.reshape(found.box, (2, 2))
    middle, reach = corners.mean(axis=0), _CONTEXT * np.ptp(corners, axis=0).max() / 2
    x1, y1, x2, y2 = np.clip([middle - reach, middle + reach], 0, photo.size_px).ravel().tolist()
    side_px = _CLOSE_PATCHES * PATCH_PX
    again = _detect_within(photo, (x1, y1, x2, y2), (side_px, side_px), model)
    alike = [each for each in again if overlap(each.box, found.box) > 0.45]
    same = max(alike, key=lambda each: overlap(each.box, found.box), default=None)
    margin = _EDGE_SHARE * (x2 - x1)
    inner = (x1 + margin, y1 + margin, x2 - margin, y2 - margin)
    neighbours = [each for each in again if each is not same]
    return CloserLook(same, neighbours, [each for each in neighbours if _lies_within(each.box, inner)])


def _lies_within(box: Box, region: Box) -> bool:
    return region[0] < box[0] and region[1] < box[1] and box[2] < region[2] and box[3] < region[3]


def _detect_within(photo: Photo, region: Box, size_px: tuple[int, int], model: Path) -> list[Detection]:
    """Run the network on a region of the photo, resized to `size_px`."""
    x1, y1, x2, y2 = (np.divide(region, np.tile(photo.size_px, 2)) * np.tile(photo.image.size, 2)).tolist()
    resized = photo.image.resize(size_px, Image.Resampling.BICUBIC, (x1, y1, x2, y2))
    scores, boxes, probabilities = _session(model).run(None, {"features": patch_features(resized)[None]})
    shares = np.clip(boxes.reshape(-1, 4) * CELL_PX / np.tile(size_px, 2), 0, 1)
    boxes_px = np.tile(region[:2], 2) + shares * np.tile(np.subtract(region[2:], region[:2]), 2)
    return _merged(scores.ravel().astype(float), boxes_px, probabilities.reshape(len(boxes_px), -1))


def distinct(detections: Iterable[Detection]) -> list[Detection]:
    """Sort the detections, best first, and drop those that repeat a better one."""
    kept: list[Detection] = []
    for found in sorted(detections, key=lambda detection: -detection.score):
        if not any(found.repeats(stronger) for stronger in kept):
            kept.append(found)
    return kept


def patch_features(image: Image.Image) -> Floats32:
    """Return the detector's input: (rows, columns, 2 × WIDTH) features of the backbone's middle and last layer."""
    return features(np.asarray(image))[1:, WIDTH:].reshape(
        image.height // PATCH_PX, image.width // PATCH_PX, -1
    )


@cache
def _session(model: Path) -> Any:
    return open_session(str(model))


def _merged(scores: Floats, boxes: Floats, probabilities: Floats32) -> list[Detection]:
    """Gather the cells' proposals into objects. The cells that agree with the best one average their boxes."""
    cells = np.flatnonzero(
        (scores >= LEAST_SCORE) & ((boxes[:, 2:] - boxes[:, :2]).min(axis=1) > SMALLEST_PX + 1)
    )
    detections: list[Detection] = []
    while len(cells) and len(detections) < _MOST_DETECTIONS:
        best = cells[scores[cells].argmax()]
        overlaps = _overlaps(boxes[best], boxes[cells])
        voters, cells = cells[overlaps > 0.65], cells[overlaps <= 0.45]
        weights = scores[voters] ** 2 / (scores[voters] ** 2).sum()
        x1, y1, x2, y2 = (weights @ boxes[voters]).round(1).tolist()
        names = dict(zip(kinds(), (weights @ probabilities[voters]).tolist(), strict=True))
        detections.append(Detection((x1, y1, x2, y2), float(scores[best]), names))
    return distinct(detections)


def _overlaps(box: Floats, boxes: Floats) -> Floats:
    """Return the intersection over union of one box with each of (n, 4) boxes."""
    shared = (np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])).clip(0).prod(axis=1)
    return shared / ((box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) - shared)
