"""One training sample for the reader: a roughened crop, and what the network should say of it."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter

from ullage.geometry.shapes import kinds
from ullage.learning.datasets.coqe import Example, Truth, beside
from ullage.learning.training.photos.augmentation import painted_over, with_horizon
from ullage.learning.training.photos.masks import disc_mask, outline_mask, prop_boxes, section_mask
from ullage.seeing.photo import Photo, load_photo
from ullage.seeing.reader_head import FLAGS, MASKS, ROWS, VIEW_UNITS
from ullage.seeing.section import Box, off_axis
from ullage.seeing.window import CROP_PX, GRID, Window

# NaN, or a kind of −1, marks a label that is not known. `height_share` stands in for an unknown level's row.
TARGET = np.dtype(
    [
        ("log_aspect", "f4"),
        ("rendered", "?"),
        ("masks", "u1", (len(MASKS), GRID[1], GRID[0])),
        ("rows", "f4", (len(ROWS),)),
        ("height_share", "f4"),
        ("kind", "i8"),
        ("flags", "f4", (len(FLAGS),)),
        ("view", "f4", (4,)),
    ]
)
Sample = tuple[NDArray[np.uint8], NDArray[Any]]
_NO_CONTAINER_SHARE, _FLIPPED_SHARE, _HORIZON_SHARE, _DIM_SHARE = 0.1, 0.05, 0.2, 0.1


def samples(rng: np.random.Generator, examples: Sequence[Example]) -> Iterator[Sample]:
    """Yield a sample of each of one photo's `examples`, and now and then one of a box that holds no container."""
    path, truths = examples[0].image, [example.truth for example in examples if example.truth]
    photo = load_photo(path)
    owners = Image.open(beside(path, "masks")) if truths[0].owner else None
    for truth in truths:
        if truth.upright and rng.random() < _FLIPPED_SHARE:
            yield _flipped_sample(rng, photo, truth)
        else:
            yield container_sample(rng, photo, owners, truth)
    if rng.random() < _NO_CONTAINER_SHARE:
        taken = np.array(owners or Image.new("L", photo.size_px)) > 0
        for x1, y1, x2, y2 in np.rint([truth.box for truth in truths]).clip(0).astype(int):
            taken[y1:y2, x1:x2] = True
        box = (owners and _prop_box(rng, owners)) or _background_box(rng, taken)
        if box:
            window = Window.around(_loosened(rng, box))
            target = _blank(window)
            target["flags"][FLAGS.index("container")] = 0
            yield _finished(rng, window.crop(photo.image, photo.size_px), target, rendered=owners is not None)


def _flipped_sample(rng: np.random.Generator, photo: Photo, truth: Truth) -> Sample:
    """Return the container upside down, as its reflection in a table shows it. No real frame has an upturned one."""
    window = Window.around(_loosened(rng, truth.box))
    target = _blank(window)
    target["flags"][[FLAGS.index("container"), FLAGS.index("upright")]] = 1, 0
    return _finished(rng, window.crop(photo.image, photo.size_px)[::-1], target, rendered=truth.owner > 0)


def container_sample(
    rng: np.random.Generator, photo: Photo, owners: Image.Image | None, truth: Truth
) -> Sample:
    """Return a crop of one container, and its target. `owners` is the photo's mask, which only a render has."""
    window = Window.around(_loosened(rng, truth.box))
    target, section, share = _blank(window), truth.section, truth.height_share
    empty = np.nan if share is None or 0 < share < 0.04 else share == 0
    shows = truth.fill is not None if truth.upright else np.nan
    target["flags"] = (1, truth.opaque, shows, truth.covered, truth.upright, empty)
    target["kind"] = kinds().index(truth.kind) if truth.kind in kinds() else -1
    if share is not None and not owners:
        # A real frame's section has only the perspective that the network can see, so the rest is put in here.
        top, bottom = np.interp((0.1, 0.9), (0, 1), truth.box[1::2])
        nearer = off_axis(top, bottom, photo.size_px[1], photo.focal_px)[0]
        share /= nearer - (nearer - 1) * share
    target["height_share"] = np.nan if share is None else share
    # Where no section is known, the middle of the box stands in for the body.
    body = np.outer(np.ones(GRID[1]), np.clip(8 - 22 * np.abs(np.linspace(-0.5, 0.5, GRID[0])), 0, 1))
    sag_px = rng.uniform(0, 14)
    if section:
        level = np.nan if share is None else section.along(share)
        target["rows"] = window.to_grid(np.array([section.centre_px(along) for along in (0, 1, level)]))[:, 1]
        target["view"] = (
            np.array([np.log(section.nearness), np.log(section.stretch), *section.roundness]) / VIEW_UNITS
        )
        outline = outline_mask(owners, truth.owner, window) if owners else np.zeros(GRID[::-1])
        surface = disc_mask(section, window, level) if share else np.zeros(GRID[::-1])
        masks = [section_mask(section, window), outline, disc_mask(section, window, 1.0), surface]
        target["masks"], target["rendered"] = 255 * np.array(masks), owners is not None
        body = outline if owners else section_mask(section, window, wall=1.07)
        sag_px = float(np.mean(section.roundness) * np.median(section.radii_px)) * CROP_PX[1] / window.height
    crop = window.crop(photo.image, photo.size_px)
    if rng.random() < _HORIZON_SHARE:
        crop = with_horizon(rng, crop)
    if truth.upright and rng.random() < (0.1 if truth.opaque else 0.16 if owners else 0.55):
        body = np.asarray(Image.fromarray(body.astype("f4")).resize(CROP_PX, Image.Resampling.BILINEAR))
        crop = painted_over(rng, crop, body, sag_px, rendered=owners is not None)
    return _finished(rng, crop, target, rendered=owners is not None)


def _prop_box(rng: np.random.Generator, owners: Image.Image) -> Box | None:
    """Return the box of one of a render's props, if it has one in plain view."""
    large = prop_boxes(owners)
    return large[rng.integers(len(large))] if large else None


def _background_box(rng: np.random.Generator, taken: NDArray[np.bool_]) -> Box | None:
    """Return a box with next to none of the `taken` pixels in it, if a few tries find one."""
    size_px = taken.shape[::-1]
    for _ in range(20):
        size = np.minimum(np.exp(rng.uniform(3.4, 5.4) + rng.normal(0, 0.3, 2)), size_px)
        x, y = rng.uniform(0, size_px - size + 1e-6)
        if taken[int(y) : int(y + size[1]), int(x) : int(x + size[0])].mean() < 0.15:
            return x, y, x + size[0], y + size[1]
    return None


def _blank(window: Window) -> NDArray[Any]:
    target = np.zeros((), TARGET)
    target["log_aspect"], target["kind"] = window.log_aspect, -1
    for name in ("rows", "height_share", "flags", "view"):
        target[name] = np.nan
    return target


def _loosened(rng: np.random.Generator, box: Box) -> Box:
    """Move a box's sides by a few per cent, as detectors and people do: more often outward than inward."""
    slack = rng.normal(0.01, 0.025, 4) + rng.choice([0, 0.08, 0.3], p=[0.68, 0.26, 0.06]) * rng.random(4)
    width, height = box[2] - box[0], box[3] - box[1]
    x1, y1, x2, y2 = (box + slack * (-width, -height, width, height)).tolist()
    return x1, y1, x2, y2


def _finished(
    rng: np.random.Generator, crop: NDArray[np.uint8], target: NDArray[Any], *, rendered: bool
) -> Sample:
    """Perhaps mirror a sample, and add a camera's faults. A real frame has some already, so it gets fewer."""
    # The real frames come from a few rooms, whose colours must not become a cue.
    image = Image.fromarray(crop[..., rng.permutation(3)] if not rendered and rng.random() < 0.25 else crop)
    middle = float(crop.mean()) / 255
    levels = middle + (np.arange(256) / 255 - middle) * np.exp(rng.normal(0.15 * rendered, 0.22))
    log_gains, gamma = rng.normal(0, 0.15) + rng.normal(0, 0.04, 3), 1.0
    if rng.random() < _DIM_SHARE:
        log_gains += rng.uniform(-0.35, 0) + rng.normal(0, 0.1, 3)
        gamma = rng.uniform(1.1, 1.6)
    curves = [np.clip(levels * gain, 0, 1) ** rng.normal(gamma, 0.03) for gain in np.exp(log_gains)]
    image = image.point(np.rint(255 * np.concatenate(curves)).astype(int).tolist())
    image = ImageEnhance.Color(image).enhance(0.0 if rng.random() < 0.04 else rng.uniform(0.55, 1.25))
    if rng.random() < (0.6 if rendered else 0.15):
        small = tuple(int(side * rng.uniform(0.4, 1)) for side in CROP_PX)
        shrunk = image.resize((small[0], small[1]), Image.Resampling.BILINEAR)
        noisy = np.asarray(shrunk) + rng.normal(0, rng.uniform(0, 4), (small[1], small[0], 1))
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(
            file := io.BytesIO(), "JPEG", quality=int(rng.integers(30, 95))
        )
        image = Image.open(file).resize(CROP_PX, Image.Resampling.BICUBIC)
    if rng.random() < 0.25:
        image = image.filter(ImageFilter.UnsharpMask(rng.uniform(1, 4), int(rng.integers(30, 130)), 0))
    if rng.random() < 0.5:
        target["masks"] = target["masks"][..., ::-1].copy()
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return np.asarray(image), target
