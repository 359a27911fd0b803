"""`look` with the real models."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from ullage import UllageError
from ullage.seeing.appearance import area, overlap
from ullage.seeing.looking import look


@pytest.fixture(scope="module")
def boxed(table):
    path, truths = table
    return look(path, [truth["box"] for truth in truths])


def test_given_boxes_are_read_in_their_order(table, boxed):
    for truth, seen in zip(table[1], boxed.containers, strict=True):
        assert list(seen.box) == truth["box"]
        assert seen.fill == (None if truth["fill"] is None else pytest.approx(truth["fill"], abs=0.08))
        x, y = np.array(seen.outline_px).T
        assert overlap((x.min(), y.min(), x.max(), y.max()), seen.box) > 0.85


def test_containers_of_an_earlier_look_stay_as_they_were_beside_a_new_box(table):
    path, _ = table
    first, second, third = look(path).containers
    kept, redrawn = look(path, [third, second.box]).containers
    assert (kept.kind, kept.outline_px, kept.fill) == (
        third.kind,
        third.outline_px,
        pytest.approx(third.fill),
    )
    assert redrawn.box == second.box
    assert look(path, [first, second, third]).containers == (first, second, third)
    assert look(path, []).containers == ()


def test_an_opaque_cup_is_not_called_a_glass(boxed):
    assert [seen.kind == "glass" for seen in boxed.containers] == [False, True, True]


def test_a_known_height_gives_the_capacity(table, boxed):
    for index, truth in enumerate(table[1]):
        told = boxed.rescaled(boxed.containers[index], height_mm=truth["height_mm"]).containers[index]
        assert told.shape.height_mm == pytest.approx(truth["height_mm"])
        assert told.capacity_ml == pytest.approx(truth["capacity_ml"], rel=0.2)


def test_containers_are_found_largest_first(table):
    path, truths = table
    boxes = [seen.box for seen in look(path).containers]
    assert len(boxes) == len(truths)
    assert all(any(overlap(box, truth["box"]) > 0.7 for box in boxes) for truth in truths)
    assert boxes == sorted(boxes, key=area, reverse=True)


def test_a_huge_rotated_jpeg_reads_as_the_small_upright_one(table, boxed):
    image, exif = Image.open(table[0]), Image.Exif()
    exif[0x0112] = 8
    huge = image.resize((6 * image.width, 6 * image.height)).transpose(Image.Transpose.ROTATE_270)
    huge.save(file := io.BytesIO(), "JPEG", exif=exif, quality=92)
    scene = look(file.getvalue(), [6 * np.array(seen.box) for seen in boxed.containers])
    for small, large in zip(boxed.containers, scene.containers, strict=True):
        assert large.capacity_ml == pytest.approx(small.capacity_ml, rel=0.05)
        assert large.fill == pytest.approx(small.fill, abs=0.02)
        assert large.liquid_line_px == pytest.approx(
            small.liquid_line_px and 6 * small.liquid_line_px, abs=30
        )


def test_a_lying_container_is_cant_tell(table, boxed):
    image = Image.open(table[0])
    x1, y1, x2, y2 = boxed.containers[1].box
    (lying,) = look(image.transpose(Image.Transpose.TRANSPOSE), [(y1, x1, y2, x2)]).containers
    assert (lying.upright, lying.fill, lying.after_tilt(30).fill) == (False, None, None)


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((240, 320, 3), 255, np.uint8),
        np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8),
        np.zeros((9, 900), np.uint8),
    ],
)
def test_a_photo_of_nothing_is_an_empty_scene(pixels):
    assert look(pixels).containers == ()


def test_a_box_around_nothing_gives_no_fill(table):
    (wall,) = look(table[0], [(650, 20, 780, 200)]).containers
    assert (wall.kind, wall.fill) == ("unknown", None)


def test_weights_that_are_not_a_readers_are_refused(table, tmp_path):
    (tmp_path / "other.safetensors").write_bytes(b"\x80\x04 a pickle, perhaps")
    for name in ("other.safetensors", "absent.safetensors"):
        with pytest.raises(UllageError, match=name):
            look(table[0], model=tmp_path / name)


def test_looking_needs_neither_pytorch_nor_a_download(table):
    absent = ("torch", "transformers", "huggingface_hub", "onnx", "numba")
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); from ullage.apps.cli.main import main; main()"
    result = subprocess.run([sys.executable, "-c", code, "look", table[0]], capture_output=True, text=True)
    assert (result.stderr, len(result.stdout.splitlines())) == ("", 1 + len(table[1]))


def test_more_liquid_in_a_real_bottle_reads_as_more(shared_data):
    photos = shared_data / "photos"
    rows = [
        line.split(",") for line in (photos / "measured-bottle/manifest.csv").read_text().splitlines()[1:]
    ]
    files = {int(row[8]): row[0] for row in rows}
    fills = [
        look(photos / "measured-bottle" / files[liquid_ml]).containers[0].fill for liquid_ml in (100, 300)
    ]
    assert fills[1] / fills[0] == pytest.approx(3, rel=0.25)
