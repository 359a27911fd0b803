"""The photos that people bring, each through the command and the HTTP API."""

import base64
import io
import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

import ullage
from ullage.seeing.photo import load_photo

REAL_HEIC = Path(__file__).parents[4] / ".ci" / "cache" / "heic"


def on_its_side(image):
    """As a phone that is held upright stores it."""
    turned = image.transpose(Image.Transpose.ROTATE_90)
    turned.getexif()[ExifTags.Base.Orientation] = 6
    turned.info["exif"] = turned.getexif().tobytes()
    return turned


def grey_16_bit(image):
    return Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)


@pytest.fixture
def look_both_ways(command, post):
    """The containers that the command and the API each give."""

    def look(path, box=None):
        corners = box and ",".join(map(str, box))
        printed = command("look", path, "--json", *(["--box", corners] if box else []))
        status, scene = post(f"look?boxes={corners}" if box else "look", path)
        assert (printed.status, status) == (0, 200)
        return json.loads(printed.out)["containers"], scene["containers"]

    return look


@pytest.fixture(scope="module")
def glass(scene_photo):
    return ullage.look(scene_photo.path, [scene_photo.truths[1]["box"]]).containers[0]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("turned.HEIC", on_its_side),
        ("turned.webp", on_its_side),
        ("cmyk.tiff", lambda image: image.convert("CMYK")),
        ("verre à eau.png", lambda image: image.convert("RGBA")),
        ("palette.png", lambda image: image.quantize()),
        ("grey.png", grey_16_bit),
        ("48 megapixels.jpg", lambda image: on_its_side(image.resize((8_000, 6_000)))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_format_mode_or_size_gives_the_same_glass(
    look_both_ways, scene_photo, glass, tmp_path, name, change
):
    original = Image.open(scene_photo.path)
    image = change(original)
    if name.endswith("HEIC"):
        # `from_pillow` would turn the pixels upright and still mark them as turned.
        heic = pillow_heif.from_bytes(image.mode, image.size, image.tobytes())
        heic.save(tmp_path / name, quality=90, exif=image.info["exif"], enc_params={"preset": "ultrafast"})
    else:
        image.save(tmp_path / name, quality=95, exif=image.getexif())
    zoom = max(image.size) / max(original.size)
    for (seen,) in look_both_ways(tmp_path / name, [zoom * edge for edge in glass.box]):
        assert seen["fill"] == pytest.approx(glass.fill, abs=0.05)
        assert seen["capacity_ml"] == pytest.approx(glass.capacity_ml, rel=0.15)


@pytest.fixture
def real_heic():
    if not REAL_HEIC.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no HEIC photos: run .ci/setup-apps")
    return REAL_HEIC


def test_an_iphones_heic_is_read_upright(post, real_heic):
    """It is stored on its side, in tiles, and shows an arrow that points up."""
    photo = post("read", real_heic / "arrow.heic")[1]["photo"]
    assert photo["size_px"] == [3_024, 4_032]
    preview = Image.open(io.BytesIO(base64.b64decode(photo["preview"].partition(",")[2])))
    ink = np.asarray(preview.convert("L")) < 50
    rows = np.flatnonzero(ink.any(axis=1))
    tip_px, foot_px = (np.ptp(np.flatnonzero(ink[part].any(axis=0))) for part in (rows[:40], rows[-40:]))
    assert tip_px < foot_px / 3


@pytest.mark.parametrize(
    ("name", "size_px", "equivalent_mm"), [("pug.heic", (4_032, 3_024), 26), ("cat.hif", (4_240, 2_832), 48)]
)
def test_a_phones_or_a_cameras_heic_gives_its_focal_length(real_heic, name, size_px, equivalent_mm):
    """The second has ten bits a channel. A frame of 35 mm film has a diagonal of 43.27 mm."""
    photo = load_photo(real_heic / name)
    assert photo.size_px == size_px
    assert photo.focal_px == pytest.approx(np.hypot(*size_px) * equivalent_mm / 43.27, rel=0.01)
    assert 60 < np.mean(photo.image) < 200


def test_a_photo_of_nothing_is_an_empty_scene(look_both_ways, tmp_path):
    Image.new("RGB", (90, 90), "white").save(tmp_path / "wall.png")
    assert look_both_ways(tmp_path / "wall.png") == ([], [])


def test_an_opaque_or_lying_container_has_no_fill_fit_or_tilt(post, scene_photo, tmp_path):
    image = Image.open(scene_photo.path)
    cup, (x1, y1, x2, y2) = (truth["box"] for truth in scene_photo.truths[:2])
    image.paste(image.crop((x1 - 20, y1 - 20, x2 + 20, y2 + 20)).transpose(Image.Transpose.TRANSPOSE), (0, 0))
    image.save(tmp_path / "table.png")
    boxes = f"{','.join(map(str, cup))};20,20,{20 + y2 - y1},{20 + x2 - x1}"
    _, scene = post(f"look?boxes={boxes}", tmp_path / "table.png")
    assert [each["reason"] for each in scene["containers"]] == ["it is opaque", "it is not upright"]
    assert [each["fill"] for each in scene["containers"] + scene["tilts"]] == [None] * 4
    assert scene["fits"][0][1]["answer"] == ullage.Answer.CANT_TELL.value


@pytest.mark.parametrize(
    ("side", "box", "cause"),
    [
        (99, "90,90,10,10", "the box 90,90,10,10 needs its corners"),
        (99, "10,10,300,90", "the box 10,10,300,90 reaches outside"),
        (12_000, "10,10,90,90", "limit of 120 megapixels"),
    ],
)
def test_a_bad_box_or_too_many_pixels_is_named(command, post, tmp_path, side, box, cause):
    Image.new("RGB", (99, 99)).save(file := io.BytesIO(), "PNG")
    small, path = file.getvalue(), tmp_path / "photo.png"
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    path.write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    for name in ("look", "fits", "tilt"):
        refused = command(name, path, "--box", box)
        assert refused.status == 1 and cause in refused.err
    status, answer = post(f"look?boxes={box}", path)
    assert status == 400 and cause in answer["error"]


def test_a_bare_number_is_refused_with_the_forms(post, scene_photo):
    status, answer = post("look?height=12", scene_photo.path)
    assert status == 400 and "such as 20mm" in answer["error"]
