import json
import shutil
import sys

import numpy as np
import pytest

from ullage.apps.cli.photo_demo import SCENES
from ullage.learning.datasets import coqe

METHODS = """
import json

def oracle(photo, boxes):
    print("reading")
    truths = json.loads((photo.parent.parent / "labels" / f"{photo.stem}.json").read_text())
    from ullage import Container
    by_box = {tuple(round(x, 2) for x in truth["box"]): truth for truth in truths}
    answers = []
    for box in boxes:
        truth = by_box[tuple(round(x, 2) for x in box)]
        shape = Container.from_profile(truth["shape"]["profile"])
        answers.append({"fill": truth["fill"], "capacity_ml": shape.capacity_ml, "shape": shape})
    return answers

def quarter(photo, boxes):
    return boxes and [{"fill": 0.25} for _ in boxes]

def finds_nothing(photo, boxes):
    return [{} for _ in boxes or ()]

def raises(photo, boxes):
    return 1 / 0

def too_many(photo, boxes):
    return boxes and [{}] * (len(boxes) + 1)

def per_cent(photo, boxes):
    return boxes and [{"fill": 25} for _ in boxes]

def misspelt(photo, boxes):
    return boxes and [{"capacity": 250} for _ in boxes]

def boxless(photo, boxes):
    return [{"fill": 0.5}]
"""


@pytest.fixture
def evaluate(command, tmp_path, monkeypatch):
    (tmp_path / "my_photos.py").write_text(METHODS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda *words: command("evaluate-photos", "--json", *words)


@pytest.fixture
def labelled(tmp_path):
    """One photo with a manifest: a container that is low, one that is full, and a speck."""
    truths = [truth for truth in json.loads((SCENES / "0.json").read_text()) if truth["fill"] is not None]
    least, most = (pick(truths, key=lambda truth: truth["fill"])["box"] for pick in (min, max))
    folder = tmp_path / "table"
    folder.mkdir()
    shutil.copy(SCENES / "0.jpg", folder)
    rows = [(*least, "low"), (*most, "full"), (795, 596, 800, 600, "")]
    lines = [",".join(map(str, ("0.jpg", *row))) for row in rows]
    (folder / "manifest.csv").write_text("\n".join(["file,x1,y1,x2,y2,fill_label", *lines]))
    return folder


def figures(result):
    assert result.status == 0, result.err
    return {row["measure"]: row for row in map(json.loads, result.out.splitlines())}


def test_methods_are_scored_on_what_they_answer_and_ours_comes_through_the_same_door(evaluate, renders):
    names = ("ullage:look", "my_photos:oracle", "my_photos:quarter")
    scored = figures(evaluate(renders, *(word for name in names for word in ("--method", name))))
    assert all(row["methods"]["ullage:look"] == row["ours"] for row in scored.values())
    for measure in ("content, mean per-class %", "capacity score", "comparison, mean per-class %"):
        assert scored[measure]["methods"]["my_photos:oracle"] == pytest.approx(100)
    assert scored["pouring, exact sequence, %"]["methods"]["my_photos:oracle"] > 95
    assert "my_photos:quarter" not in scored["capacity score"]["methods"]

    truths = [example.truth for example in coqe.read_examples(renders, "test")]
    errors = [100 * abs(each.fill - 0.25) for each in truths if each.fill is not None and not each.opaque]
    fill = scored["fill error, points"]
    assert fill["methods"]["my_photos:quarter"] == pytest.approx(np.mean(errors), abs=0.01)
    low, high = fill["intervals"]["my_photos:quarter"]
    assert min(errors) - 0.01 <= low < np.mean(errors) < high <= max(errors) + 0.01


def test_a_set_is_scored_on_its_words_and_may_label_a_speck(evaluate, labelled):
    scored = figures(
        evaluate(labelled, "--method", "my_photos:quarter", "--method", "my_photos:finds_nothing")
    )
    found = scored["boxes found, %"]
    assert (found["count"], found["ours"], found["methods"]) == (2, 100, {"my_photos:finds_nothing": 0})
    ranks = scored["fill, rank correlation with its word"]
    assert (ranks["ours"], ranks["methods"]) == (1, {"my_photos:quarter": 0})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("raises", "ZeroDivisionError"),
        ("too_many", "of which there are 3"),
        ("per_cent", "from 0 to 1"),
        ("misspelt", "capacity_ml"),
        ("boxless", "needs a box"),
    ],
)
def test_a_bad_method_is_named_with_the_photo(evaluate, labelled, name, cause):
    result = evaluate(labelled, "--method", f"my_photos:{name}")
    assert (result.status, result.out) == (1, "")
    assert f"my_photos:{name}, on {labelled / '0.jpg'}" in result.err and cause in result.err


def test_a_tables_rows_are_matched_by_their_boxes_and_a_missing_one_is_cant_tell(
    evaluate, labelled, tmp_path
):
    _, x1, y1, x2, y2, _ = (labelled / "manifest.csv").read_text().splitlines()[1].split(",")
    near_the_low_one = ";".join(f"{float(each) + 3:.1f}".replace(".", ",") for each in (x1, y1, x2, y2))
    (tmp_path / "mine.csv").write_text(f"Photo;X1;Y1;X2;Y2;Fill\ntable\\0.jpg;{near_the_low_one};0,9\n")
    scored = figures(evaluate(labelled, "--predictions", "mine.csv"))
    assert scored["boxes found, %"]["methods"] == {"mine.csv": 50}
    assert scored["reports that match a labelled box, %"]["methods"] == {"mine.csv": 100}
    assert scored["fill, rank correlation with its word"]["methods"] == {"mine.csv": -1}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("photo,fill\n1.jpg,0.5", "names none of these photos"),
        ("photo,fill\n0.jpg,50", "fill must be"),
        ("photo,level\n0.jpg,0.5", "needs a column"),
        ("photo,fill\n0.jpg,0.5\n0.jpg,0.6", "two rows"),
        ("photo,x1,y1,fill\n0.jpg,1,2,0.5", "needs a box"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(evaluate, labelled, tmp_path, table, cause):
    (tmp_path / "mine.csv").write_text(table)
    result = evaluate(labelled, "--predictions", "mine.csv")
    assert result.status == 1 and "mine.csv" in result.err and cause in result.err


def test_a_name_that_fits_photos_of_two_sets_is_refused(evaluate, labelled, tmp_path):
    (tmp_path / "mine.csv").write_text("photo,fill\n0.jpg,0.5")
    result = evaluate(labelled, shutil.copytree(labelled, tmp_path / "other"), "--predictions", "mine.csv")
    assert result.status == 1 and "write its folder too" in result.err
