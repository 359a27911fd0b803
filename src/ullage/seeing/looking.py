"""`look`: from a photo to its containers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ullage.errors import PhotoError
from ullage.seeing.appearance import Appearance
from ullage.seeing.depth_image import DepthSource, load_depth
from ullage.seeing.finder import find_containers
from ullage.seeing.intrinsics import CameraSource, Intrinsics
from ullage.seeing.marker import find_marker
from ullage.seeing.photo import Photo, PhotoSource, load_photo
from ullage.seeing.reader import Reader, load_reader
from ullage.seeing.ruler import Ruler
from ullage.seeing.scene import Scene
from ullage.seeing.section import Box
from ullage.seeing.seen import SeenContainer

MAX_BOXES = 200


def look(
    photo: PhotoSource | Photo,
    boxes: Iterable[Sequence[float] | SeenContainer] | None = None,
    *,
    model: str | os.PathLike[str] | None = None,
    ruler: Sequence[float] | None = None,
    marker_mm: float | None = None,
    depth_mm: DepthSource | None = None,
    camera: CameraSource | None = None,
) -> Scene:
    """Find the containers in a photo, with their shape, capacity and fill.

    A photo alone gives shape but no scale. A ruler, a marker or a depth image gives true millilitres, and so
    does a size that is passed to `Scene.rescaled` afterwards.

    Args:
        photo: A path, a file's bytes, a Pillow image, a ROS `Image` or `CompressedImage`, or an array in RGB
            order. Reverse an OpenCV array's BGR with `pixels[..., ::-1]`.
        boxes: (x1, y1, x2, y2) around each container, in pixels of the upright photo. They skip detection,
            and the containers come in their order. Without them, the largest container comes first. A container
            from an earlier look at the same photo may stand for its box, and is not read again.
        model: A file from `ullage train-photos`, in place of the shipped reader.
        ruler: (x1, y1, x2, y2, length_mm): two points on something beside the containers, and their distance.
        marker_mm: The side of the black square of an ArUco or AprilTag marker that the photo shows.
        depth_mm: A depth image that is aligned to the photo: a (height, width) array or a file, in millimetres,
            or a ROS message. Zero and NaN mean no depth. It needs `camera`.
        camera: The intrinsics of the upright photo: (fx, fy, cx, cy) in pixels, a 3×3 matrix or a `CameraInfo`.

    Raises:
        PhotoError: The photo, or anything given with it, cannot be used. The message names the cause.
    """
    loaded = load_photo(photo)
    checked = None if boxes is None else _checked(loaded, boxes)
    if depth_mm is not None and camera is None:
        raise PhotoError("depth_mm needs camera=(fx, fy, cx, cy), the intrinsics of the colour image")
    intrinsics = loaded.intrinsics if camera is None else Intrinsics.given(camera, loaded.size_px)
    loaded = replace(loaded, focal_px=intrinsics.focal_px[1], focal_spread=intrinsics.focal_spread)
    depth = None if depth_mm is None else load_depth(depth_mm, loaded.size_px)
    checked_ruler = None if ruler is None else Ruler.given(ruler, loaded.size_px)
    marker = None if marker_mm is None else find_marker(loaded, marker_mm)
    reader = load_reader(model)
    appearances = find_containers(reader, loaded) if checked is None else _read(reader, loaded, checked)
    return Scene.of(appearances, intrinsics, depth_mm=depth, marker=marker, ruler=checked_ruler)


def _checked(photo: Photo, boxes: Iterable[Sequence[float] | SeenContainer]) -> list[Box | Appearance]:
    """Each box once it is checked against the photo, or the appearance of a container that was already read."""
    if not isinstance(boxes, Iterable):
        raise PhotoError(f"boxes is a list of (x1, y1, x2, y2), not {boxes!r}")
    checked = [
        each._appearance if isinstance(each, SeenContainer) else photo.checked_box(each) for each in boxes
    ]
    if len(checked) > MAX_BOXES:
        raise PhotoError(f"{len(checked)} boxes is over the limit of {MAX_BOXES} a photo")
    return checked


def _read(reader: Reader, photo: Photo, boxes: Sequence[Box | Appearance]) -> list[Appearance]:
    fresh = iter(reader.read(photo, [each for each in boxes if not isinstance(each, Appearance)]))
    return [each if isinstance(each, Appearance) else next(fresh) for each in boxes]
