"""Reads whatever holds a photo into upright RGB, and checks boxes against it."""

from __future__ import annotations

import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ullage.errors import MissingExtraError, PhotoError
from ullage.seeing.intrinsics import GUESSED_FOCAL_SPREAD, Intrinsics, recorded_focal
from ullage.seeing.ros_images import RosCompressedImage, RosImage, colour_pixels, has_red_and_blue_swapped
from ullage.seeing.section import Box

MAX_PIXELS = 120_000_000
SMALLEST_PX = 8
# Larger photos are shrunk to between one and two times this, which JPEG can do while it decodes.
_WORKING_PX = 1_600
# A phone's MPO and motion photos are JPEGs with more after their end.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "BMP", "GIF")
_HEIC_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")

PhotoSource = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any] | RosImage | RosCompressedImage


@dataclass(frozen=True)
class Photo:
    """An upright RGB photo.

    Attributes:
        image: Its pixels, which are fewer than `size_px` says if the photo is very large.
        size_px: The (width, height) of the upright photo, which boxes refer to.
        focal_px: The focal length, in pixels of that size.
        focal_spread: The standard deviation of the log of the focal length.
    """

    image: Image.Image
    size_px: tuple[int, int]
    focal_px: float
    focal_spread: float = GUESSED_FOCAL_SPREAD

    @property
    def intrinsics(self) -> Intrinsics:
        """The camera, as far as the photo itself tells."""
        return Intrinsics.centred(self.size_px, self.focal_px, self.focal_spread)

    def checked_box(self, box: Sequence[float]) -> Box:
        """Check that a box lies in the photo, and give it as floats. A slight overhang is trimmed."""
        try:
            x1, y1, x2, y2 = (float(value) for value in box)
        except (TypeError, ValueError):
            raise PhotoError(
                f"boxes is a list of (x1, y1, x2, y2), and {box!r} is not four numbers"
            ) from None
        name, (width, height) = f"the box {x1:g},{y1:g},{x2:g},{y2:g}", self.size_px
        slack = max(2, 0.005 * max(width, height))
        if not math.isfinite(x1 + y1 + x2 + y2) or x2 <= x1 or y2 <= y1:
            raise PhotoError(f"{name} needs its corners as x1,y1,x2,y2: the top left, then the bottom right")
        if min(x1, y1) < -slack or x2 > width + slack or y2 > height + slack:
            raise PhotoError(f"{name} reaches outside the upright photo, which is {width}×{height} pixels")
        x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        if min(x2 - x1, y2 - y1) < SMALLEST_PX:
            raise PhotoError(f"{name} is under {SMALLEST_PX} pixels across: boxes are in pixels, not shares")
        return float(x1), float(y1), float(x2), float(y2)


def load_photo(source: PhotoSource | Photo) -> Photo:
    """Read a path, a file's bytes, a Pillow image, a ROS image, or an array in RGB order (OpenCV's is BGR)."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, str | os.PathLike):
        with naming_errors(source), Path(source).open("rb") as file:
            return _decoded(file)
    with naming_errors(None):
        if isinstance(source, bytes):
            return _decoded(io.BytesIO(source))
        if isinstance(source, RosImage):
            _check_size(source.width, source.height)
            source = colour_pixels(source)
        if isinstance(source, RosCompressedImage):
            return _decompressed(source)
        image = source if isinstance(source, Image.Image) else _from_array(source)
        return _prepared(image, image.size)


@contextmanager
def naming_errors(source: str | os.PathLike[str] | None) -> Iterator[None]:
    """Turn whatever goes wrong in reading an image into a PhotoError that starts with its name, if it has one."""
    name = "" if source is None else f"{os.fspath(source)}: "
    try:
        yield
    except PhotoError as error:
        raise PhotoError(f"{name}{error}") from None
    except UnidentifiedImageError:
        raise PhotoError(f"{name}not a JPEG, PNG, WebP, TIFF, AVIF, BMP, GIF or HEIC photo") from None
    except Image.DecompressionBombError:
        raise PhotoError(f"{name}the photo is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    # Pillow's AVIF decoder raises RuntimeError.
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "the image is damaged or cut off"
        raise PhotoError(f"{name}{cause}") from None


def open_image(file: BinaryIO) -> Image.Image:
    """Open an image file of any supported format and check its size, without yet decoding its pixels."""
    start = file.read(12)
    if not start:
        raise PhotoError("the file is empty")
    file = file if file.seekable() else io.BytesIO(start + file.read())
    file.seek(0)
    image: Image.Image
    with warnings.catch_warnings():
        # Pillow's own warning starts below our limit.
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            image = Image.open(file, formats=_FORMATS)
        except UnidentifiedImageError:
            # AVIF shares HEIC's last two brands, so Pillow has the first try.
            if start[4:8] != b"ftyp" or start[8:] not in _HEIC_BRANDS:
                raise
            file.seek(0)
            image = _open_heic(file)
    _check_size(*image.size)
    return image


def _decoded(file: BinaryIO) -> Photo:
    image = open_image(file)
    width, height = image.size
    if (long_edge := max(width, height)) >= 2 * _WORKING_PX:
        image.draft(
            "RGB", (max(width * _WORKING_PX // long_edge, 1), max(height * _WORKING_PX // long_edge, 1))
        )
    return _prepared(image, (width, height))


def _decompressed(message: RosCompressedImage) -> Photo:
    if "compressedDepth" in message.format:
        raise PhotoError(f"the format {message.format!r} is depth, not colour")
    photo = _decoded(io.BytesIO(bytes(message.data)))
    if has_red_and_blue_swapped(message):
        return replace(photo, image=Image.merge("RGB", photo.image.split()[::-1]))
    return photo


def _open_heic(file: BinaryIO) -> Image.Image:
    try:
        from pillow_heif import HeifImageFile
    except ModuleNotFoundError as error:
        raise PhotoError(f"it is HEIC, and {MissingExtraError('heic', error.name)}") from None
    return HeifImageFile(file)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(f"{width}×{height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if min(width, height) < SMALLEST_PX:
        raise PhotoError(
            f"{width}×{height} pixels is too small: a photo is at least {SMALLEST_PX} pixels across"
        )


def _prepared(image: Image.Image, stored_px: tuple[int, int]) -> Photo:
    _check_size(*stored_px)
    focal_px, focal_spread = recorded_focal(image.getexif().get_ifd(ExifTags.IFD.Exif), stored_px)
    image = _rgb(ImageOps.exif_transpose(image))
    short, long = sorted(stored_px)
    size = (long, short) if image.width > image.height else (short, long)
    if max(image.size) >= 2 * _WORKING_PX:
        image = image.reduce(max(image.size) // _WORKING_PX)
    return Photo(image, size, focal_px, focal_spread)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips 16-bit grey to white.
        values = np.asarray(image)
        image = _from_array(values if image.mode == "F" else values.clip(0, 65_535).astype(np.uint16))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(pixels: NDArray[Any]) -> Image.Image:
    if not isinstance(pixels, np.ndarray):
        raise PhotoError(
            f"a photo is a path, bytes, a Pillow image or an RGB array, not {type(pixels).__name__}"
        )
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise PhotoError(f"an array is (height, width, 3) in RGB order, or grey, or RGBA; not {pixels.shape}")
    _check_size(pixels.shape[1], pixels.shape[0])
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        pixels = (pixels >> 8).astype(np.uint8)
    elif pixels.dtype != np.uint8:
        if pixels.dtype.kind not in "fiu" or not 0 <= pixels.min() <= pixels.max() <= 255:
            raise PhotoError("an array holds uint8, uint16, or numbers from 0 to 1 or to 255, with no NaN")
        shares = pixels.dtype.kind == "f" and pixels.max() < 1.5
        pixels = np.rint(np.minimum(pixels, 1) * 255 if shares else pixels).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
