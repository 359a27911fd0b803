"""The documented commands, from renders to a reader, at a tiny size."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.special import logit

from ullage import Container
from ullage.apps.cli.main import main
from ullage.apps.cli.photo_demo import SCENES
from ullage.learning.datasets import coqe
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.learning.labelling.frames import VALIDATION, write_frames
from ullage.learning.training.photos import train_reader
from ullage.learning.training.photos.augmentation import painted_over, with_horizon
from ullage.learning.training.photos.clip_sections import with_sections
from ullage.learning.training.photos.crops import container_sample, samples
from ullage.learning.training.photos.reader_network import ReaderNetwork
from ullage.seeing.appearance import overlap
from ullage.seeing.photo import load_photo
from ullage.seeing.reader import decode, load_reader
from ullage.seeing.reader_head import SHIPPED, Outputs
from ullage.seeing.window import Window


def test_rendering_into_a_folder_in_use_loses_nothing(renders, command, tmp_path):
    folder = shutil.copytree(renders, tmp_path / "renders")
    stamps = {path: path.stat().st_mtime_ns for path in (folder / "images").iterdir()}
    before = {split: coqe.read_examples(folder, split) for split in coqe.SPLITS}
    for seed in (0, 1):
        assert (
            command(
                "render", folder, "--train", 1, "--val", 0, "--test", 0, "--size", 240, "--seed", seed
            ).status
            == 0
        )
    assert len(list((folder / "images").iterdir())) == len(stamps) + 1
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in stamps.items())
    after = {split: coqe.read_examples(folder, split) for split in coqe.SPLITS}
    assert (after["val"], after["test"]) == (before["val"], before["test"])
    assert set(after["train"]) > set(before["train"])


def test_neither_renders_nor_frames_are_written_over_the_lists_of_other_photos(command, tmp_path):
    rows = json.dumps([{"image_id": "mine"}])
    (tmp_path / "val.json").write_text(rows)
    assert "mine.jpg" in command("render", tmp_path, "--train", 1).err
    assert "mine.jpg" in command("train-photos", "frames", tmp_path, tmp_path, tmp_path).err
    assert [path.read_text() for path in tmp_path.iterdir()] == [rows]


def test_a_folder_of_chosen_shapes_has_no_others_and_weighs_as_much_as_a_larger_one(
    renders, command, tmp_path
):
    render = ("render", tmp_path, "--train", 1, "--val", 0, "--size", 240, "--shapes", "carafe")
    assert "no shape is named 'karafe'" in command(*render, "karafe").err
    assert "ask for no test scenes" in command(*render).err
    assert command(*render, "--test", 0).status == 0
    assert {each.truth.source for each in coqe.read_examples(tmp_path, "train")} == {"carafe"}
    examples, _ = train_reader._read([renders, tmp_path])
    assert np.mean([tmp_path in each.image.parents for each in examples]) == 0.5


def test_the_test_shapes_are_kept_out_of_training(renders):
    train, test = (
        {example.truth.source for example in coqe.read_examples(renders, split)}
        for split in ("train", "test")
    )
    assert train and test and not train & test


def test_perfect_outputs_decode_to_the_true_shape_and_level(renders, monkeypatch):
    monkeypatch.setattr("ullage.learning.training.photos.crops._loosened", lambda rng, box: box)
    examples = [each for each in coqe.read_examples(renders, "train") if each.truth.fill]
    assert examples
    for example in examples:
        owners = Image.open(coqe.beside(example.image, "masks"))
        _, target = container_sample(
            np.random.default_rng(0), load_photo(example.image), owners, example.truth
        )
        rows = -0.5 * (np.arange(64) + 0.5 - target["rows"][:, None]) ** 2
        masks = logit(np.clip(target["masks"] / 255, 1e-6, 1 - 1e-6))
        outputs = Outputs(masks[None], rows[None], np.zeros((1, 15)), np.zeros((1, 6)), target["view"][None])
        seen, truth = decode(outputs, example.box, Window.around(example.box)), example.truth
        shape = Container.from_profile(seen.section.profile() * truth.shape.height_mm)
        assert shape.capacity_ml == pytest.approx(truth.shape.capacity_ml, rel=0.03)
        assert seen.section.height_share(seen.level[1]) == pytest.approx(truth.height_share, abs=0.01)


def test_a_box_that_is_taught_as_no_container_holds_none_of_the_photos_others(renders, monkeypatch):
    windows = []
    monkeypatch.setattr("ullage.learning.training.photos.crops._NO_CONTAINER_SHARE", 1)
    monkeypatch.setattr(
        "ullage.learning.training.photos.crops._loosened", lambda _, box: windows.append(box) or box
    )
    rng, checked = np.random.default_rng(0), 0
    for _, examples in coqe.by_photo(coqe.read_examples(renders, "train")) * 5:
        if list(samples(rng, examples[:1]))[-1][1]["flags"][0] == 0:
            assert max(overlap(windows[-1], each.box) for each in examples) < 0.4
            checked += 1
    assert checked > 10


def test_painting_over_a_container_leaves_the_surroundings_alone_unless_it_is_a_hand():
    crop, body = np.full((224, 168, 3), 128, np.uint8), np.zeros((224, 168))
    body[20:200, 30:140] = 1
    changed = [
        (painted_over(np.random.default_rng(seed), crop, body, 6, rendered=seed < 10) != crop).any(axis=2)
        for seed in range(40)
    ]
    assert all(each[body == 1].any() for each in changed)
    assert 0 < sum(each[body == 0].any() for each in changed) < 10


def test_a_horizon_crosses_the_whole_crop_and_changes_it_only_once_from_top_to_bottom():
    for seed in range(10):
        painted = with_horizon(np.random.default_rng(seed), np.full((224, 168, 3), 128, np.uint8)).astype(int)
        assert (painted[0] != painted[-1]).any(axis=1).all()
        assert (np.abs(np.diff(painted, axis=0)).sum(axis=0) == np.abs(painted[0] - painted[-1])).all()


def test_the_frames_of_a_clip_share_one_section_that_is_near_the_truth(tmp_path):
    truth = json.loads((SCENES / "0.json").read_text())[0]
    box, frames = tuple(truth["box"]), []
    for index, gain in enumerate((0.7, 1, 1.2)):
        Image.open(SCENES / "0.jpg").point(lambda value, gain=gain: value * gain).save(
            tmp_path / f"clip@{index}.png"
        )
        label = coqe.Truth(box, "cup", "cup", Container.frustum(height_mm=90, top_diameter_mm=70), 0.5, False)
        frames.append(coqe.Example(tmp_path / f"clip@{index}.png", box, 350, 5, 3, None, label))
    taught = with_sections(load_reader(), frames, tmp_path / "sections.json")
    (section,) = {each.truth.section for each in taught}
    shape = Container.from_profile(section.profile() * truth["height_mm"])
    assert shape.capacity_ml == pytest.approx(truth["capacity_ml"], rel=0.2)
    assert with_sections(None, frames, tmp_path / "sections.json") == taught


def test_a_new_reader_trains_its_head_and_then_every_adapter(renders, tmp_path):
    steps = ["--head-steps", "2", "--steps", "1"]
    assert main(["train-photos", "reader", str(renders), "--work", str(tmp_path), *steps]) == 0
    assert all(up.any() for up in ReaderNetwork.load(tmp_path / "reader.safetensors").adapters.ups)


def test_a_reader_goes_on_from_a_stored_one_and_resumes_only_on_the_same_data(renders, command, tmp_path):
    folder = shutil.copytree(renders, tmp_path / "renders")
    train = ("train-photos", "reader", folder, "--work", tmp_path / "run", "--steps", 1)
    assert command(*train, "--start", SHIPPED).status == 0
    before, after = (
        ReaderNetwork.load(path).head.maps.weight for path in (SHIPPED, tmp_path / "run/reader.safetensors")
    )
    assert 0 < (after - before).norm() < 0.02 * before.norm()
    assert command(*train, "--start", SHIPPED, "--average").status == 0
    averaged = ReaderNetwork.load(tmp_path / "run/reader.safetensors").head.maps.weight
    assert (averaged - (before + after) / 2).norm() < 0.3 * (after - before).norm()
    assert "start was" in command(*train).err
    assert "over the input" in command(*train, "--start", tmp_path / "run/reader.safetensors").err
    (folder / "train.json").write_text(json.dumps(json.loads((folder / "train.json").read_text())[1:]))
    assert "data was" in command(*train, "--start", SHIPPED).err


def test_real_frames_keep_each_container_in_its_own_split(shared_data, tmp_path, monkeypatch):
    data = shared_data / "sound-of-water"
    clips = {clip.container_id: clip for clip in load_clips(data) if clip.box}
    chosen = [clips[f"container_{number}"] for number in (30, 43, 40)]
    monkeypatch.setattr("ullage.learning.labelling.frames.load_clips", lambda _: chosen)
    for clip in chosen:
        (tmp_path / f"{clip.name}.csv").write_text("time_s,air_column_mm\n0,0\n99,0\n")
    write_frames(data, tmp_path, tmp_path / "frames")
    examples = {split: coqe.read_examples(tmp_path / "frames", split) for split in coqe.SPLITS}
    assert [{each.truth.source for each in examples[split]} for split in coqe.SPLITS] == [
        {clip.container_id} for clip in chosen
    ]
    assert {each.content_class for each in examples["test"]} == {5}
    assert all(clips[name].split == "train" for name in VALIDATION)
