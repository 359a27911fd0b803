import array
import io
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image
from PIL.ExifTags import Base as Tag

from ullage import UllageError
from ullage.seeing.photo import load_photo
from ullage.seeing.window import CROP_PX, Window

ROWS, COLUMNS = np.mgrid[:120, :160]
PIXELS = np.dstack([COLUMNS * 1.5, ROWS * 2, 255 - COLUMNS]).astype(np.uint8)
IMAGE = Image.fromarray(PIXELS)


def difference(source, expected=PIXELS):
    return np.abs(np.asarray(load_photo(source).image, float) - expected).mean()


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("JPEG", "RGB"),
        ("JPEG", "CMYK"),
        ("PNG", "RGBA"),
        ("PNG", "P"),
        ("WEBP", "RGB"),
        ("TIFF", "RGB"),
        ("TIFF", "CMYK"),
        ("AVIF", "RGB"),
    ],
)
def test_formats_and_modes_give_the_same_pixels(tmp_path, kind, mode):
    path = tmp_path / "verre à eau.IMG"
    path.write_bytes(saved(IMAGE.quantize() if mode == "P" else IMAGE.convert(mode), kind))
    assert difference(path) < 4


def test_heic_is_read():
    pillow_heif.from_pillow(IMAGE).save(file := io.BytesIO(), quality=90)
    assert difference(file.getvalue()) < 3


def test_avif_under_the_brand_that_it_shares_with_heic_is_read():
    content = saved(IMAGE, "AVIF")
    assert difference(content[:8] + b"mif1" + content[12:]) < 3


def test_a_phones_mpo_or_motion_photo_gives_its_first_picture():
    video = struct.pack(">I", 24) + b"ftypmp42" + bytes(5_000)
    pillow_heif.from_pillow(IMAGE).save(heic := io.BytesIO(), quality=90)
    assert difference(saved(IMAGE, "MPO", save_all=True, append_images=[Image.new("RGB", (80, 60))])) < 3
    assert difference(saved(IMAGE, "JPEG") + video) < 3
    assert difference(heic.getvalue() + struct.pack(">I", 8 + len(video)) + b"mpvd" + video) < 3


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_grey_stays_grey(mode):
    assert difference(saved(Image.fromarray(PIXELS[..., 0]).convert(mode), "PNG"), PIXELS[..., :1]) == 0


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_does_not_turn_white(kind):
    deep = Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257)
    assert difference(saved(deep, kind), PIXELS[..., :1]) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_exif_rotation_is_undone(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(IMAGE.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)
    assert load_photo(content).size_px == (160, 120)
    assert difference(content) < 3


def test_transparent_pixels_are_white_whatever_colour_they_hide():
    assert difference(np.zeros((20, 20, 4), np.uint8), 255) == 0


@pytest.mark.parametrize(
    "pixels", [PIXELS / 255, PIXELS.astype(np.float32), PIXELS.astype(int), PIXELS.astype(np.uint16) * 257]
)
def test_arrays_of_any_type_give_the_same_pixels(pixels):
    assert difference(pixels) == 0


def ros_image(encoding, rows, width=160):
    fields = {"height": len(rows), "width": width, "step": rows.strides[0], "is_bigendian": 0}
    return SimpleNamespace(encoding=encoding, data=rows.tobytes(), **fields)


@pytest.mark.parametrize(
    ("encoding", "channels"), [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("bgra8", [2, 1, 0, 0])]
)
def test_a_ros_images_encoding_and_row_padding_are_honoured(encoding, channels):
    message = ros_image(encoding, np.pad(PIXELS[..., channels].reshape(120, -1), ((0, 0), (0, 4))))
    assert difference(message) == 0
    message.encoding = "bayer_rggb8"
    with pytest.raises(UllageError, match="bayer_rggb8"):
        load_photo(message)


@pytest.mark.parametrize(
    ("encoding", "conversion"), [("yuv422", cv2.COLOR_RGB2YUV_UYVY), ("yuv422_yuy2", cv2.COLOR_RGB2YUV_YUY2)]
)
def test_a_webcams_yuv_gives_the_colours_that_opencv_packed(encoding, conversion):
    assert difference(ros_image(encoding, cv2.cvtColor(PIXELS, conversion))) < 1


@pytest.mark.parametrize(
    ("form", "pixels"),
    [
        ("jpeg", PIXELS),
        ("rgb8; jpeg compressed bgr8", PIXELS),
        ("rgb8; jpeg compressed rgb8", PIXELS[..., ::-1]),
    ],
)
def test_a_compressed_ros_image_has_its_true_colours(form, pixels):
    content = array.array("B", saved(Image.fromarray(pixels), "JPEG"))
    assert difference(SimpleNamespace(format=form, data=content)) < 3


def test_a_ros_image_with_too_few_bytes_is_refused():
    with pytest.raises(UllageError, match="are not 200×120 pixels of rgb8"):
        load_photo(ros_image("rgb8", PIXELS, width=200))


@pytest.mark.parametrize(
    ("tags", "focal_px"),
    [
        # 160×120 has a diagonal of 200 pixels, and film one of 43.27 mm.
        ({Tag.FocalLengthIn35mmFilm: 26}, 26 * 200 / 43.27),
        # A lens of 18 mm on a sensor 22.5 mm wide, in inches and in centimetres, shrunk from 4,000 pixels.
        ({Tag.FocalLength: 18.0, Tag.FocalPlaneXResolution: 4_515.6, Tag.ExifImageWidth: 4_000}, 128),
        ({Tag.FocalLength: 18.0, Tag.FocalPlaneXResolution: 71.11, Tag.FocalPlaneResolutionUnit: 3}, 128),
        ({Tag.FocalLengthIn35mmFilm: 0, Tag.FocalLength: 18.0}, None),
        ({}, None),
    ],
)
def test_the_focal_length_comes_from_exif_where_it_can(tags, focal_px):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    photo = load_photo(saved(IMAGE, "JPEG", exif=exif))
    assert photo.intrinsics.focal_is_known == (focal_px is not None)
    assert photo.focal_px == pytest.approx(focal_px or 29 * 200 / 43.27, rel=0.001)


def test_a_large_photo_is_shrunk_but_keeps_its_coordinates():
    photo = load_photo(saved(IMAGE.resize((6_400, 4_800), Image.Resampling.NEAREST), "JPEG"))
    assert (photo.size_px, photo.image.size) == ((6_400, 4_800), (1_600, 1_200))
    large = Window.around((1_600, 1_200, 4_000, 4_000)).crop(photo.image, photo.size_px)
    assert np.abs(large - Window.around((40, 30, 100, 100)).crop(IMAGE).astype(float)).mean() < 1.5


def test_a_window_past_the_edge_keeps_the_photo_in_place():
    window = Window.around((0, 0, 160, 120))
    crop = window.crop(IMAGE)
    assert crop.shape[1::-1] == CROP_PX
    x = window.x + 120.5 * window.width / CROP_PX[0]
    assert crop[100, 120, 0] == pytest.approx(1.5 * (x - 0.5), abs=1.5)


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    small = saved(IMAGE, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(UllageError, match="120 megapixels"):
        load_photo(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"some text, not a picture", "not a JPEG"),
        (saved(IMAGE, "JPEG")[:900], "cut off"),
        (saved(IMAGE, "AVIF")[:-100], "cut off"),
    ],
    ids=["absent", "empty", "text", "cut JPEG", "cut AVIF"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(UllageError, match=f"bad.jpg: .*{cause}"):
        load_photo(tmp_path / "bad.jpg")


@pytest.mark.parametrize(
    "source", [PIXELS.transpose(2, 0, 1), np.full((20, 20, 3), np.nan), PIXELS[:2], [1, 2], None]
)
def test_what_is_not_a_photo_is_refused(source):
    with pytest.raises(UllageError):
        load_photo(source)


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((100, 10, 20, 90), "100,10,20,90 needs its corners"),
        ((10, 10, 300, 90), "10,10,300,90 reaches outside"),
        ((0.1, 0.1, 0.8, 0.9), "not shares"),
        ((0, 0, np.nan, 50), "0,0,nan,50"),
        (7, "not four numbers"),
    ],
)
def test_a_bad_box_is_named(box, message):
    with pytest.raises(UllageError, match=message):
        load_photo(IMAGE).checked_box(box)


def test_a_box_that_overhangs_by_a_pixel_is_trimmed():
    assert load_photo(IMAGE).checked_box(np.array([-1, 0, 161, 120])) == (0, 0, 160, 120)
