"""Pictures for the detector to learn from: photos that are zoomed, tiled, pasted into and roughened.

Renders alone would teach it that a container is large, stands near the middle, and is the only detailed thing in view.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from ullage.geometry.container import Floats
from ullage.learning.datasets.coqe import beside
from ullage.learning.training.photos.boxed_photos import UNSURE, BoxedPhoto
from ullage.learning.training.photos.masks import prop_boxes
from ullage.seeing.appearance import area

# A container whose longer side is under this many pixels need not be found.
_SMALLEST_PX = 16
Collage = tuple[Image.Image, Floats]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Sources:
    """What collages are made of. `real` has one list for each set of photos; the last two show no container."""

    renders: Sequence[BoxedPhoto]
    real: Sequence[Sequence[BoxedPhoto]]
    backdrops: Sequence[Path]
    cut_outs: Sequence[Path]

    def any_photo(self, rng: np.random.Generator, *, backdrop_share: float, real_share: float) -> BoxedPhoto:
        """Return a backdrop, a real photo or a render, with these probabilities for the first two."""
        draw = rng.random()
        if draw < backdrop_share and self.backdrops:
            return BoxedPhoto(any_of(rng, self.backdrops), np.zeros((0, 5)))
        is_real = draw < backdrop_share + real_share and self.real
        return any_of(rng, any_of(rng, self.real) if is_real else self.renders)


def collage(rng: np.random.Generator, sources: Sources, size_px: tuple[int, int]) -> Collage:
    """Return a picture of `size_px`, and its boxes as `BoxedPhoto` has them."""
    canvas, boxes = Image.new("RGB", size_px), [np.zeros((0, 5))]
    tiles = rng.choice([1, 2, 3], p=[0.5, 0.38, 0.12])
    for top, bottom in pairwise(_cuts(rng, size_px[1], tiles)):
        for left, right in pairwise(_cuts(rng, size_px[0], tiles)):
            tile, tile_boxes = _tile(rng, sources, (right - left, bottom - top))
            canvas.paste(tile, (left, top))
            boxes.append(tile_boxes + np.array([left, top, left, top, 0]))
    return finished(rng, canvas, np.vstack(boxes))


def finished(rng: np.random.Generator, image: Image.Image, boxes: Floats) -> Collage:
    """Give a picture a camera's faults, and mark the boxes that are too small to count."""
    boxes[(boxes[:, 2:4] - boxes[:, :2]).max(axis=1) < _SMALLEST_PX, 4] = UNSURE
    return _compressed(rng, image), boxes


def any_of(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    """Return one of `items`, each with the same probability."""
    return items[int(rng.integers(len(items)))]


def _cuts(rng: np.random.Generator, length_px: int, parts: int) -> list[int]:
    shares = np.cumsum(rng.uniform(0.7, 1.3, parts))
    return [0, *np.rint(length_px * shares / shares[-1]).astype(int).tolist()]


def _tile(rng: np.random.Generator, sources: Sources, size_px: tuple[int, int]) -> Collage:
    photo = sources.any_photo(rng, backdrop_share=0.18, real_share=0.27)
    image, boxes = zoomed(rng, photo, size_px)
    # Containers and other things are pasted alike, so that the seam says nothing of which a thing is.
    for _ in range(0 if photo.owners and rng.random() < 0.8 else rng.integers(0, 3 + max(size_px) // 60)):
        boxes = _paste(rng, sources, image, boxes)
    return relit(rng, image), boxes


def close_up_of_prop(rng: np.random.Generator, sources: Sources, size_px: tuple[int, int]) -> Collage:
    """Return a close view of a rendered thing that is no container. Blenders, lamps and plates can pass for one."""
    for _ in range(20):
        render = any_of(rng, sources.renders)
        with Image.open(beside(render.image, "masks")) as owners:
            if props := prop_boxes(owners):
                break
    else:
        return collage(rng, sources, size_px)
    prop = np.array(max(props, key=lambda box: area(box) * rng.random()), float)
    with Image.open(render.image) as file:
        image = file.convert("RGB")
    scale = ((prop[2:] - prop[:2]) / size_px).max() * rng.uniform(0.75, 2.2)
    scale = min(scale, np.divide(image.size, size_px).min())
    middle = (prop[:2] + prop[2:]) / 2 + rng.normal(0, 0.14, 2) * _extent(scale, size_px)
    image, boxes = _part(rng, image, render.boxes, middle, scale, size_px)
    return finished(rng, relit(rng, image), boxes)


def zoomed(rng: np.random.Generator, photo: BoxedPhoto, size_px: tuple[int, int]) -> Collage:
    """Return a part of the photo. Now and then it is a close-up, in which one container reaches the edges."""
    with Image.open(photo.image) as file:
        image = file.convert("RGB")
    sure = photo.boxes[photo.boxes[:, 4] != UNSURE]
    subject = sure[rng.integers(len(sure)), :4] if len(sure) else np.array([0, 0, *image.size])
    widest = np.divide(image.size, size_px).min()
    scale = widest * rng.uniform(0.7, 1) ** rng.choice([0, 1, 2])
    if len(sure) and rng.random() < 0.15:
        scale = min(((subject[2:] - subject[:2]) / size_px).max() * rng.uniform(0.85, 1.4), widest)
    middle = (subject[:2] + subject[2:]) / 2 + rng.normal(0, 0.12, 2) * _extent(scale, size_px)
    if not photo.owners and rng.random() < 0.3:
        # The room in a real photo is worth seeing too.
        middle = rng.uniform(0, image.size)
    return _part(rng, image, photo.boxes, middle, scale, size_px)


def _extent(scale: float, size_px: tuple[int, int]) -> Floats:
    """Return the size of a part in the photo's pixels. It is a hair short, so that rounding keeps it inside."""
    return scale * np.array(size_px) * 0.999


def _part(
    rng: np.random.Generator,
    image: Image.Image,
    boxes: Floats,
    middle: Floats,
    scale: float,
    size_px: tuple[int, int],
) -> Collage:
    """Cut out the part around `middle`, at `scale` of the photo's pixels to one of its own, and perhaps mirror it."""
    extent = _extent(scale, size_px)
    corner = np.clip(middle - extent / 2, 0, image.size - extent)
    x1, y1, x2, y2 = np.concatenate([corner, corner + extent]).tolist()
    image = image.resize(size_px, Image.Resampling.BICUBIC, (x1, y1, x2, y2))

    whole = (boxes[:, :4] - np.tile(corner, 2)) / scale
    shown = whole.clip(0, np.tile(size_px, 2))
    shown_share = _areas(shown) / _areas(whole)
    boxes = np.column_stack([shown, np.where(shown_share > 0.45, boxes[:, 4], UNSURE)])[shown_share > 0]
    if rng.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        boxes[:, [0, 2]] = size_px[0] - boxes[:, [2, 0]]
    return image, boxes


def _paste(rng: np.random.Generator, sources: Sources, image: Image.Image, boxes: Floats) -> Floats:
    """Paste a rendered container or a cut-out where it hides little of any box, and return the boxes with its own."""
    kind = None
    if sources.cut_outs and rng.random() < 0.45:
        thing = cut_out(any_of(rng, sources.cut_outs))
    else:
        render = any_of(rng, sources.renders)
        thing, kind = rendered_container(rng, render, int(rng.integers(len(render.owners))))
    longer_px = min(np.exp(rng.uniform(np.log(22), np.log(170))), 0.8 * min(image.size))
    width, height = np.maximum(np.array(thing.size) * longer_px / max(thing.size), 4).astype(int).tolist()
    x, y = rng.integers((image.width - width, image.height - height)).tolist()
    box = np.array([x, y, x + width, y + height])
    hidden = _areas(np.hstack([np.maximum(boxes[:, :2], box[:2]), np.minimum(boxes[:, 2:4], box[2:])]))
    if (hidden > np.minimum(0.2 * _areas(boxes), 0.6 * width * height)).any():
        return boxes
    thing = thing.resize((width, height), Image.Resampling.BICUBIC)
    image.paste(thing, (x, y), thing)
    return boxes if kind is None else np.vstack([boxes, (*box, kind)])


def cut_out(path: Path) -> Image.Image:
    """Read a picture that has a transparent background, as RGBA."""
    with Image.open(path) as file:
        return file.convert("RGBA")


def rendered_container(rng: np.random.Generator, render: BoxedPhoto, index: int) -> tuple[Image.Image, float]:
    """Cut the container of one box out of a render, and return it as RGBA with the index of its kind."""
    x1, y1, x2, y2, kind = render.boxes[index]
    with Image.open(render.image) as image, Image.open(beside(render.image, "masks")) as owners:
        thing, own = (
            image.crop((x1, y1, x2, y2)),
            np.asarray(owners.crop((x1, y1, x2, y2))) == render.owners[index],
        )
    thing = ImageEnhance.Contrast(thing).enhance(rng.uniform(1, 1.6))
    thing.putalpha(Image.fromarray(own * np.uint8(255)).filter(ImageFilter.BoxBlur(1)))
    return thing, kind


def _areas(boxes: Floats) -> Floats:
    return (boxes[:, 2:4] - boxes[:, :2]).clip(0).prod(axis=1)


def relit(rng: np.random.Generator, image: Image.Image) -> Image.Image:
    """Change a picture's contrast, brightness and saturation."""
    image = ImageEnhance.Contrast(image).enhance(np.exp(rng.normal(0.15, 0.22)))
    image = ImageEnhance.Brightness(image).enhance(np.exp(rng.normal(0, 0.22)))
    return ImageEnhance.Color(image).enhance(0 if rng.random() < 0.04 else rng.uniform(0.55, 1.3))


def _compressed(rng: np.random.Generator, image: Image.Image) -> Image.Image:
    """Add a camera's blur or sharpening, its noise, and JPEG's blocks."""
    if rng.random() < 0.2:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.1)))
    elif rng.random() < 0.3:
        image = image.filter(ImageFilter.UnsharpMask(rng.uniform(1, 3), int(rng.integers(30, 120)), 0))
    noise = rng.uniform(0, 4) * rng.standard_normal((image.height, image.width, 1), np.float32)
    noisy = Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
    noisy.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(55, 98)))
    return Image.open(file)
