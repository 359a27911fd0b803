import json

import numpy as np
import pytest
from PIL import Image

from ullage import Container, UllageError
from ullage.learning.class_accuracy import edit_distance, exact_match, per_class_accuracy
from ullage.learning.datasets import coqe
from ullage.learning.datasets.coco import CATEGORIES
from ullage.learning.evaluation.photos.metrics import best_constant_ml, capacity_score
from ullage.learning.evaluation.photos.photo_methods import BoxRegression

CUP = Container.frustum(height_mm=100, top_diameter_mm=80)


def truth(fill, x=0):
    return coqe.Truth((x, 0, x + 40, 50), "glass", "tumbler", CUP, fill, opaque=fill is None)


def test_written_rows_have_the_papers_labels_and_read_back(tmp_path):
    scenes = [
        ("a", [truth(0.7), truth(0.2, 50), truth(0.5, 100)]),
        ("b", [truth(None), truth(0.0, 50)]),
        ("c", [truth(0.9)]),
    ]
    assert coqe.write_split(tmp_path, "val", scenes) == 6
    examples = coqe.read_examples(tmp_path, "val")
    assert [example.content_class for example in examples] == [4, 2, 6, 1, 3, 5]
    assert {example.volume_class for example in examples} == {6}
    assert [source.comparison for source, _ in coqe.pairs(examples)] == [coqe.YES, coqe.CANT_TELL]
    assert examples[0].truth == truth(0.7)
    pourings = coqe.read_pourings(tmp_path, "val")
    assert len(pourings) == 6 * 5
    assert (pourings[4].tilt_deg, pourings[4].sequence) == (180, (8, 7, 1))


def test_rows_with_only_coqes_own_fields_are_read(tmp_path):
    row = {
        "image_id": 7,
        "x1": 1,
        "y1": 2,
        "x2": 30,
        "y2": 40,
        "volume_continuous": 250,
        "volume_discrete": 4,
        "content": 3,
    }
    pour = {
        "image_id": 7,
        "angle": 90,
        **{f"t{time}_content": step for time, step in enumerate([6, 4, 1, 1, 1])},
    }
    (tmp_path / "test.json").write_text(json.dumps([row]))
    (tmp_path / "test_pour_prediction.json").write_text(json.dumps([pour]))
    assert coqe.read_examples(tmp_path, "test")[0].image == tmp_path / "images/7.jpg"
    assert coqe.read_pourings(tmp_path, "test") == [
        coqe.Pouring(tmp_path / "images/7.jpg", (1, 2, 30, 40), 90, (6, 4, 1))
    ]
    (tmp_path / "test.json").write_text(json.dumps([row | {"content": 0}]))
    with pytest.raises(UllageError, match=r"test\.json.*1 to 6"):
        coqe.read_examples(tmp_path, "test")


def test_the_context_has_cocos_80_categories_and_a_background():
    assert len(set(CATEGORIES)) == 81


def test_a_rare_class_counts_as_much_as_a_common_one():
    assert per_class_accuracy([1] * 9 + [2], [1] * 10) == 50


def test_sequences_are_scored_by_edit_distance():
    assert edit_distance([*b"kitten"], [*b"sitting"]) == 3
    truths, guesses = [(6, 4, 1), (12,)], [(6, 5, 3, 1), (12,)]
    assert [exact_match(truths, guesses, edits=edits) for edits in range(3)] == [50, 50, 100]


def test_no_constant_beats_the_best_constant():
    truths_ml = np.random.default_rng(0).lognormal(6, 0.6, 30)
    best = capacity_score(truths_ml, best_constant_ml(truths_ml))
    assert best >= max(capacity_score(truths_ml, guess) for guess in np.linspace(50, 2_000, 2_000))
    assert capacity_score([100], [200]) == pytest.approx(100 / np.e)


def test_box_regression_recovers_a_linear_rule(tmp_path):
    small, large = tmp_path / "small.png", tmp_path / "large.png"
    Image.new("L", (100, 100)).save(small)
    Image.new("L", (200, 200)).save(large)
    sides = np.random.default_rng(0).uniform(10, 90, (20, 2))
    train = [
        coqe.Example(small, (0, 0, width, height), 3 * width + 5 * height + 7, 1, 1, None, None)
        for width, height in sides
    ]
    (guess,) = BoxRegression(train).read(large, [(10, 10, 50, 110)])
    assert guess.capacity_ml == pytest.approx(3 * 20 + 5 * 50 + 7)
