"""The detector's pictures, targets, loss and command, at a tiny size."""

import json

import numpy as np
import pytest
import torch
from PIL import Image

from ullage import UllageError
from ullage.apps.cli.photo_demo import SCENES
from ullage.geometry.shapes import kinds
from ullage.learning.datasets.coqe import beside
from ullage.learning.training.photos import train_detector
from ullage.learning.training.photos.boxed_photos import UNSURE, BoxedPhoto, boxed_photos
from ullage.learning.training.photos.collages import Sources, close_up_of_prop, collage
from ullage.learning.training.photos.crowds import crowd
from ullage.learning.training.photos.detector_network import detector_loss
from ullage.learning.training.photos.train_detector import cell_targets
from ullage.seeing.appearance import overlap
from ullage.seeing.detector import detect
from ullage.seeing.photo import load_photo
from ullage.simulation.rendering.tabletop import FIRST_PROP


@pytest.fixture
def white_box(tmp_path):
    """Sources whose one render is of a white rectangle on black."""
    mask = np.zeros((180, 240), np.uint8)
    mask[40:130, 30:90] = 1
    for folder, pixels in (("images", 255 * mask), ("masks", mask)):
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).convert("RGB" if folder == "images" else "L").save(
            tmp_path / folder / "a.png"
        )
    return Sources(
        [BoxedPhoto(tmp_path / "images/a.png", np.array([[30.0, 40, 90, 130, 0]]), (1,))], [], [], []
    )


def boxed_and_white(image, boxes):
    boxed = np.zeros(image.size[::-1], bool)
    for x1, y1, x2, y2, _ in np.rint(boxes).astype(int):
        boxed[y1:y2, x1:x2] = True
    return boxed, np.asarray(image.convert("L")) > 95


def test_a_collages_boxes_follow_their_containers_through_every_zoom_flip_and_paste(white_box):
    for seed in range(12):
        boxed, white = boxed_and_white(*collage(np.random.default_rng(seed), white_box, (448, 336)))
        assert (boxed == white).mean() > 0.97


def test_a_crowds_boxes_cover_its_containers_however_they_lean_or_hide_each_other(white_box):
    crowds = [crowd(np.random.default_rng(seed), white_box, (308, 224)) for seed in range(30)]
    boxed, white = np.swapaxes([boxed_and_white(*each) for each in crowds], 0, 1)
    assert boxed[white].mean() > 0.98
    assert white[boxed].mean() > 0.8
    assert any(UNSURE in boxes[:, 4] for _, boxes in crowds)


def test_a_close_up_shows_a_prop_and_gives_it_no_box(white_box):
    (render,) = white_box.renders
    with Image.open(render.image) as image, Image.open(path := beside(render.image, "masks")) as mask:
        for picture, value in ((image, "red"), (mask, FIRST_PROP)):
            picture.paste(value, (190, 60, 220, 100))
        image.save(render.image)
        mask.save(path)
    for seed in range(6):
        image, boxes = close_up_of_prop(np.random.default_rng(seed), white_box, (196, 196))
        assert len(boxes) == 0
        assert (np.asarray(image)[..., 0] > 50).mean() > 0.1


def test_small_and_large_containers_weigh_alike_and_an_unsure_place_weighs_nothing():
    targets = cell_targets(
        np.array([(14, 14, 35, 42, 2), (70, 0, 280, 336, 4), (350, 70, 420, 140, UNSURE)]), (448, 336)
    )
    assert [targets["box_weight"][targets["kind"] == kind].sum() for kind in (2, 4)] == pytest.approx([1, 1])
    assert (targets["score_weight"][15, 55], targets["score_weight"][40, 55]) == (0, 1)
    batch = {name: torch.from_numpy(targets[name][None].copy()) for name in targets.dtype.names}
    perfect = (
        torch.logit(batch["centredness"], 1e-6),
        batch["box"],
        5.0 * torch.eye(len(kinds()))[batch["kind"]],
    )
    assert detector_loss(perfect, batch) < 0.15
    assert detector_loss((perfect[0], perfect[1] + 1, perfect[2]), batch) > 0.8


def test_the_teacher_labels_only_the_photos_that_a_manifest_gives_for_training(tmp_path):
    (tmp_path / "manifest.csv").write_text(f"file,use\n{SCENES / '1.jpg'},train\n{SCENES / '0.jpg'},test\n")
    (photo,) = boxed_photos(tmp_path, "train", tmp_path / "teacher")
    for truth in json.loads((SCENES / "1.json").read_text()):
        assert max(overlap(box[:4], truth["box"]) for box in photo.boxes) > 0.7
    (tmp_path / "manifest.csv").write_text(f"file,use\n{SCENES / '0.jpg'},test\n")
    with pytest.raises(UllageError, match="no photo whose use is train"):
        boxed_photos(tmp_path, "train", tmp_path / "teacher")


def test_the_command_writes_a_detector_that_runs_and_resumes_only_on_the_same_settings(
    renders, command, tmp_path, monkeypatch
):
    monkeypatch.setattr(train_detector, "_SHARD", 2)
    train = ("train-photos", "detector", renders, "--work", tmp_path, "--collages", 2, "--steps", 2)
    assert command(*train).status == 0
    monkeypatch.setattr("ullage.seeing.detector.LEAST_SCORE", 0)
    found = detect(load_photo(np.zeros((100, 700), np.uint8)), tmp_path / "detector.onnx")
    assert sum(found[0].names.values()) == pytest.approx(1)
    assert "seed was 0 and is now 1" in command(*train, "--seed", 1).err
