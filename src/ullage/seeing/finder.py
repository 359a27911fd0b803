"""Decides which of the detector's boxes hold containers, by a closer look and with the reader as a second opinion."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain

from ullage.seeing.appearance import Appearance, area, overlap
from ullage.seeing.backbone import thread_count
from ullage.seeing.detector import Detection, detect, detect_closely, distinct
from ullage.seeing.photo import Photo
from ullage.seeing.reader import Reader

# A detection that scores under the first gets a closer look, and the mean of both scores has to reach the second.
_SURE, _CONFIRMED = 0.8, 0.65
# A score also tells how exact a box is, and no box is exact among so many neighbours of that score. So less will do.
_CROWD_SIZE, _CROWD_SCORE, _CONFIRMED_IN_CROWD = 3, 0.5, 0.45
# A box that takes this share of the photo would be shrunk by a closer look. It goes to the reader if it reaches
# the second score.
_LARGE_SHARE, _FAINT = 0.26, 0.35


def find_containers(reader: Reader, photo: Photo) -> list[Appearance]:
    """Find and read the containers in a photo. The largest comes first."""
    with ThreadPoolExecutor(thread_count()) as pool:
        detections = distinct(chain.from_iterable(pool.map(partial(_confirmed, photo), detect(photo))))
    appearances = reader.read(photo, [found.box for found in detections])
    containers = [
        _with_kinds_of(found, appearance)
        for found, appearance in zip(detections, appearances, strict=True)
        if appearance.flags["container"] > _least_probability(found)
    ]
    real = [each for each in containers if not any(_reflects(each, other) for other in containers)]
    return sorted(real, key=lambda appearance: -area(appearance.box))


def _confirmed(photo: Photo, found: Detection) -> list[Detection]:
    """Return what one detection proves to be: itself, nothing, or the small containers that it ran together."""
    if found.score >= _SURE:
        return [found]
    x1, y1, x2, y2 = found.box
    if max(x2 - x1, y2 - y1) > _LARGE_SHARE * max(photo.size_px):
        return [found] if found.score >= _FAINT else []
    again, neighbours, whole = detect_closely(photo, found)
    confirmed = [each for each in whole if each.score >= _SURE]
    is_crowded = sum(each.score >= _CROWD_SCORE for each in neighbours) >= _CROWD_SIZE
    least_score = _CONFIRMED_IN_CROWD if is_crowded else _CONFIRMED
    if again and (score := (found.score + again.score) / 2) >= least_score:
        confirmed.append(replace(again, score=score))
    return confirmed


def _least_probability(found: Detection) -> float:
    """Return how sure the reader has to be of a container: the less sure the detector is, the surer."""
    if found.score >= _SURE:
        return 0.1
    return 0.5 if found.score >= _CONFIRMED else 0.85


def _reflects(lower: Appearance, upper: Appearance) -> bool:
    """Tell whether `lower` is the image of `upper` in a polished table: upside down, and hanging from its foot."""
    left, top, right, bottom = upper.box
    same_columns = overlap((left, 0, right, 1), (lower.box[0], 0, lower.box[2], 1)) > 0.6
    is_inverted = lower.flags["upright"] < 0.5 < upper.flags["upright"]
    return is_inverted and same_columns and abs(lower.box[1] - bottom) < 0.25 * (bottom - top)


def _with_kinds_of(found: Detection, appearance: Appearance) -> Appearance:
    """Join two opinions of the kind: the reader sees the container closely, and the detector has seen real ones."""
    weights = {kind: probability * found.names[kind] for kind, probability in appearance.kinds.items()}
    total = sum(weights.values())
    return replace(appearance, kinds={kind: weight / total for kind, weight in weights.items()})
