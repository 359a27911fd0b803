"""Pictures for the detector in which things hide each other, lean or lie, and dishes are heaped with food.

The renderer keeps each container in plain view, and a laid table or a shelf does not.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageEnhance
from scipy import ndimage

from ullage.geometry.container import Floats
from ullage.geometry.shapes import kinds
from ullage.learning.training.photos.boxed_photos import UNSURE
from ullage.learning.training.photos.collages import (
    Collage,
    Sources,
    any_of,
    cut_out,
    finished,
    relit,
    rendered_container,
    zoomed,
)

# A container of which less than this share shows need not be found.
_LEAST_SHOWN = 0.4
# A cut-out, and the index of its kind if it is a container.
Thing = tuple[Image.Image, float | None]


def crowd(rng: np.random.Generator, sources: Sources, size_px: tuple[int, int]) -> Collage:
    """Return a picture of `size_px` with groups of things pasted on it, and its boxes as `BoxedPhoto` has them."""
    image, boxes = _background(rng, sources, size_px)
    owners = Image.new("L", size_px)
    pasted: list[tuple[float | None, int]] = []
    for _ in range(rng.integers(0 if len(boxes) else 1, 2 + max(size_px) // 150)):
        for (thing, kind), corner in _group(rng, sources, size_px):
            solid = thing.getchannel("A").point([0] * 128 + [255] * 128)
            pasted.append((kind, int(np.count_nonzero(np.asarray(solid)))))
            image.paste(thing, corner, thing)
            owners.paste(len(pasted), corner, solid)
    return finished(rng, relit(rng, image), _shown_boxes(boxes, np.asarray(owners), pasted))


def _background(rng: np.random.Generator, sources: Sources, size_px: tuple[int, int]) -> Collage:
    """Return a part of a photo. Some are turned on their side, which is how real containers come to lie."""
    photo = sources.any_photo(rng, backdrop_share=0.42, real_share=0.36)
    if rng.random() > 0.15:
        return zoomed(rng, photo, size_px)
    image, boxes = zoomed(rng, photo, size_px[::-1])
    return image.transpose(Image.Transpose.TRANSPOSE), boxes[:, [1, 0, 3, 2, 4]]


def _group(
    rng: np.random.Generator, sources: Sources, size_px: tuple[int, int]
) -> list[tuple[Thing, tuple[int, int]]]:
    """Return things of about one size that stand close together, with their top left corners. The farthest is first."""
    longer_px = np.exp(rng.uniform(np.log(26), np.log(0.9 * max(size_px))))
    count = rng.integers(1, 2 + min(max(size_px) // longer_px * 1.5, 7))
    middle, style = rng.uniform(0.15, 0.85, 2) * size_px, rng.random()
    first = _thing(rng, sources, dish=style < 0.27)
    placed, x = [], 0.0
    for index in range(count):
        is_copy = index == 0 or style > 0.8
        thing, kind = first if is_copy else _thing(rng, sources, dish=style < 0.27 and rng.random() < 0.7)
        thing = _posed(rng, thing, longer_px * np.exp(rng.normal(0, 0.06 if is_copy else 0.25)))
        foot = np.array([x, rng.normal(0, 0.22 * longer_px)])
        placed.append((foot[1], (thing, kind), foot - (thing.width / 2, thing.height)))
        x += thing.width * rng.uniform(0.45, 1.1)
    shift = middle + np.array([-foot[0] / 2, 0.4 * longer_px])
    placed.sort(key=lambda each: each[0])
    return [(thing, tuple((corner + shift).astype(int).tolist())) for _, thing, corner in placed]


def _thing(rng: np.random.Generator, sources: Sources, *, dish: bool) -> Thing:
    if dish:
        return _dish(rng, sources)
    if sources.cut_outs and rng.random() < 0.4:
        return cut_out(any_of(rng, sources.cut_outs)), None
    render = any_of(rng, sources.renders)
    return rendered_container(rng, render, int(rng.integers(len(render.owners))))


def _dish(rng: np.random.Generator, sources: Sources) -> Thing:
    """Return a bowl with food in it, or any container if a few renders have no bowl."""
    for _ in range(30):
        render = any_of(rng, sources.renders)
        bowls = np.flatnonzero(render.boxes[:, 4] == kinds().index("bowl"))
        if len(bowls):
            break
    bowl, kind = rendered_container(rng, render, int(bowls[0]) if len(bowls) else 0)
    # A bowl is widest at the middle of its mouth. Stretching the mouth shows it from higher up than any render does.
    widths = np.count_nonzero(np.asarray(bowl.getchannel("A")), axis=1)
    mouth_px = int(np.clip(2 * np.argmax(widths >= 0.98 * widths.max()) + 4, 4, bowl.height - 1))
    width = 200
    mouth_height = int(width * rng.uniform(0.25, 1))
    wall_height = int((width - mouth_height) * rng.uniform(0.1, 0.5)) + 1
    dish = Image.new("RGBA", (width, mouth_height + wall_height))
    dish.paste(bowl.resize((width, mouth_height), box=(0, 0, bowl.width, mouth_px)))
    dish.paste(bowl.resize((width, wall_height), box=(0, mouth_px, *bowl.size)), (0, mouth_height))
    foods = [path for path in sources.cut_outs if "food" in path.as_posix()]
    if foods and rng.random() < 0.85:
        heap = _heap(rng, [cut_out(any_of(rng, foods)) for _ in range(rng.integers(1, 4))], dish.size)
        inside, margin = Image.new("L", dish.size), rng.uniform(0.04, 0.14)
        ImageDraw.Draw(inside).ellipse(
            (margin * width, margin * mouth_height, (1 - margin) * width, 0.95 * mouth_height), 255
        )
        dish.alpha_composite(Image.composite(heap, Image.new("RGBA", dish.size), inside))
    return dish, kind


def _heap(rng: np.random.Generator, foods: list[Image.Image], size_px: tuple[int, int]) -> Image.Image:
    """Return a picture that is strewn with copies of `foods`."""
    heap, piece_px = Image.new("RGBA", size_px), int(np.exp(rng.uniform(np.log(16), np.log(80))))
    pieces = [_posed(rng, food, piece_px).rotate(rng.uniform(0, 360), expand=True) for food in foods * 4]
    for _ in range(4 * size_px[0] * size_px[1] // piece_px**2):
        x, y = (rng.uniform(0, size_px) - piece_px / 2).astype(int).tolist()
        heap.paste(piece := any_of(rng, pieces), (x, y), piece)
    return heap


def _posed(rng: np.random.Generator, thing: Image.Image, longer_px: float) -> Image.Image:
    """Resize a cut-out, change its brightness, and now and then lean it or lay it down."""
    width, height = np.maximum(np.array(thing.size) * longer_px / max(thing.size), 4).astype(int).tolist()
    thing = ImageEnhance.Brightness(thing.resize((width, height))).enhance(np.exp(rng.normal(0, 0.2)))
    if height > width and rng.random() < 0.15:
        return thing.rotate(rng.uniform(-110, 110), Image.Resampling.BICUBIC, expand=True)
    return thing


def _shown_boxes(
    beneath: Floats, owners: NDArray[np.uint8], pasted: list[tuple[float | None, int]]
) -> Floats:
    """Return the background's boxes, and one around what shows of each pasted container.

    Args:
        beneath: The boxes of the background.
        owners: For each pixel, 1 + the index in `pasted` of the thing on top, or 0.
        pasted: The kind of each thing, and its whole area in pixels.
    """
    boxes: list[Floats] = [np.zeros((0, 5))]
    for box in beneath:
        x1, y1, x2, y2 = box[:4].astype(int)
        shown_share = np.mean(owners[y1 : y2 + 1, x1 : x2 + 1] == 0)
        if shown_share > 0.1:
            boxes.append(np.append(box[:4], box[4] if shown_share > 0.55 else UNSURE))
    shown_px = np.bincount(owners.ravel(), minlength=len(pasted) + 1)[1:]
    extents = ndimage.find_objects(owners, len(pasted))
    for (kind, whole_px), count, extent in zip(pasted, shown_px, extents, strict=True):
        if extent and kind is not None:
            rows, columns = extent
            label = kind if count > _LEAST_SHOWN * whole_px else UNSURE
            boxes.append(np.array([columns.start, rows.start, columns.stop, rows.stop, label]))
    return np.vstack(boxes)
