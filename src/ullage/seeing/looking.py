"""`look`: from a photo to its containers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from ullage.errors import MissingExtraError, PhotoError
from ullage.seeing.photo import Photo, PhotoSource, load_photo
from ullage.seeing.scale import LANDMARKS, landmarks
from ullage.seeing.scene import Scene

MAX_BOXES = 200


def look(
    photo: PhotoSource | Photo,
    boxes: Iterable[Sequence[float]] | None = None,
    *,
    model: str | os.PathLike[str] | None = None,
) -> Scene:
    """The containers in a photo, largest first, with their shape, capacity and fill.

    `photo` is a path, a file's bytes, a Pillow image, a ROS image, or an array in RGB order: reverse an OpenCV
    array's BGR with `pixels[..., ::-1]`. `boxes` are (x1, y1, x2, y2) in pixels of the upright photo; they skip
    detection, and the containers come in their order. `model` is a file from `ullage train-photos reader`.
    The pretrained models download on first use, and load once in a process.
    """
    loaded = load_photo(photo)
    checked = None if boxes is None else loaded.checked(boxes)
    if checked and len(checked) > MAX_BOXES:
        raise PhotoError(f"{len(checked)} boxes is over the limit of {MAX_BOXES} a photo")
    try:
        from ullage.seeing.detector import detect
        from ullage.seeing.finder import CONTAINERS, find_containers
        from ullage.seeing.reader import load_reader
    except ModuleNotFoundError as error:
        raise MissingExtraError("vision", error.name) from None
    reader = load_reader(model)
    if checked is not None:
        return Scene.of(reader.read(loaded, checked), (), loaded.size_px, loaded.focal_px)
    containers, others = detect(loaded, tuple(CONTAINERS), tuple(LANDMARKS))
    sightings = find_containers(reader, loaded, containers)
    return Scene.of(sightings, landmarks(others), loaded.size_px, loaded.focal_px)
