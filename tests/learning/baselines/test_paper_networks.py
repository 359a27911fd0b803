import json

import numpy as np
import pytest
import torch
from PIL import Image

from ullage.learning.baselines.context import context_of
from ullage.learning.baselines.paper_networks import Design, PaperNetwork
from ullage.learning.baselines.paper_tasks import answers, inputs
from ullage.learning.baselines.train_paper import inverse_frequency, sequence_loss
from ullage.learning.class_accuracy import edit_distance
from ullage.learning.datasets.coco import CATEGORIES
from ullage.learning.datasets.photo_questions import Query, Question, questions
from ullage.seeing.detector import Detection
from ullage.seeing.photo import load_photo


def test_the_papers_networks_train_and_are_scored_beside_ours(renders, tmp_path, command):
    paper = ("train-photos", "paper", renders, "--work", tmp_path, "--steps", 1, "--size", 64)
    assert command(*paper).status == 0
    assert "a constant's is" in command(*paper, "--no-context", "--task", "content").out
    scored = command("evaluate-photos", renders, "--paper", tmp_path, "--json")
    figures = {row["measure"]: row for row in map(json.loads, scored.out.splitlines())}
    content = figures["content, mean per-class %"]
    assert None not in [content[column] for column in ("ours", "crc", "no_context", "constant")]
    assert figures["volume, mean per-class %"]["box_regression"] is not None
    assert figures["volume, mean per-class %"]["no_context"] is None
    assert figures["comparison, mean per-class %"]["crc"] is not None
    asked = questions(renders, "test", "pouring")
    given = answers(PaperNetwork.load(tmp_path / "pouring.safetensors"), asked)
    for measure, edits in (("pouring, exact sequence, %", 0), ("pouring, within 3 edits, %", 3)):
        near = [
            edit_distance(each.answer, answer) <= edits for each, answer in zip(asked, given, strict=True)
        ]
        assert figures[measure]["crc"] == pytest.approx(100 * np.mean(near), abs=0.01)
    assert "size_px was 64 and is now 96" in command(*paper, "--size", 96).err


def test_the_pouring_network_can_start_from_the_features_of_the_one_for_content():
    content, pouring = (PaperNetwork(Design(task), imagenet=False).eval() for task in ("content", "pouring"))
    pouring.start_from(content)
    pixels, context = torch.rand(1, 4, 64, 64), torch.zeros(1, 28, 28)
    upright = torch.cat([pixels, torch.zeros(1, 1, 64, 64)], 1)
    assert torch.allclose(pouring.crc(upright, context), content.crc(pixels, context), atol=1e-5)


def test_the_networks_have_the_papers_sizes():
    joined = []
    pouring = PaperNetwork(Design("pouring"), imagenet=False).eval()
    pouring.crc.resnet.layer3.register_forward_pre_hook(lambda _, given: joined.append(given[0].shape[1:]))
    assert pouring(torch.zeros(1, 1, 5, 224, 224), torch.zeros(1, 1, 28, 28)).shape == (1, 5, 12)
    assert (joined, pouring.rnn.hidden_size) == ([(209, 28, 28)], 100)
    assert PaperNetwork(Design("comparison"), imagenet=False).classify.weight.shape == (3, 1_024)


def test_the_box_channel_is_a_smoothed_mask_and_the_angle_channel_is_flat(renders):
    image = next((renders / "images").iterdir())
    width, height = Image.open(image).size
    question = Question((Query(image, (width / 4, height / 4, width / 2, height * 3 / 4)),), tilt_deg=90)
    box, angle = inputs(Design("pouring"), [question])[0][0, 0, 3:]
    assert [box[112, 84], box[112, 55:57].mean(), box[112, 180]] == pytest.approx([1, 0.5, 0], abs=0.01)
    assert angle.unique().tolist() == pytest.approx([np.pi / 2])


def test_inverse_frequency_makes_each_class_weigh_the_same():
    labels = torch.tensor([[0]] * 9 + [[2]])
    logits = torch.tensor([0.7, 0.2, 0.1]).log().expand(10, 1, 3)
    assert sequence_loss(logits, labels, inverse_frequency(labels, 3)) == pytest.approx(
        -(np.log(0.7) + np.log(0.1)) / 2
    )


def test_the_context_outlines_a_detected_object(monkeypatch):
    orange = Detection((20, 60, 180, 220), 0.5, {"orange": 0.5})
    monkeypatch.setattr("ullage.learning.baselines.context.detect_by_name", lambda *_: [orange])
    rows, columns = np.mgrid[:280, :280]
    disc = np.hypot(rows - 140, columns - 100) < 80
    pixels = np.where(disc[..., None], (240, 130, 20), (225, 230, 235)).astype(np.uint8)
    context = np.asarray(context_of(load_photo(pixels)))
    assert ((context == CATEGORIES.index("orange")) == disc[5::10, 5::10]).mean() > 0.96
