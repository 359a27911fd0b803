"""Finding containers, with the shipped networks."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

from ullage import look
from ullage.apps.cli.photo_demo import SCENES
from ullage.seeing.appearance import overlap
from ullage.seeing.detector import Detection, detect
from ullage.seeing.photo import load_photo
from ullage.simulation.rendering.arrangement import COLA, TEA, WATER, Placed, render_arrangement
from ullage.simulation.rendering.camera import aimed


def matched(scene, boxes):
    """For each true box, the containers that were found there."""
    return [[each for each in scene.containers if overlap(each.box, box) > 0.5] for box in boxes]


@pytest.mark.parametrize("size", [(800, 800), (800, 1400), (1500, 600)])
def test_boxes_land_on_the_containers_in_a_photo_of_any_proportions(table, size):
    canvas = Image.new("RGB", size, "grey")
    canvas.paste(Image.open(table[0]))
    found = detect(load_photo(canvas))
    assert all(max(overlap(each.box, truth["box"]) for each in found) > 0.75 for truth in table[1])


def test_a_part_of_an_object_repeats_it_and_a_cup_in_front_of_it_does_not():
    jug = Detection((100, 0, 300, 400), 0.8, {})
    assert Detection((100, 200, 300, 400), 0.7, {}).repeats(jug)
    assert not Detection((120, 300, 200, 400), 0.7, {}).repeats(jug)
    assert not Detection((250, 0, 450, 400), 0.3, {}).repeats(jug)


def test_a_closer_look_parts_two_small_containers_that_were_taken_for_one(table, monkeypatch):
    canvas = Image.new("RGB", (3_200, 2_400), "grey")
    canvas.paste(Image.open(table[0]))
    pair = [truth["box"] for truth in sorted(table[1], key=lambda truth: truth["box"][0])[:2]]
    both = (*np.min(pair, axis=0)[:2], *np.max(pair, axis=0)[2:])
    monkeypatch.setattr("ullage.seeing.finder.detect", lambda _: [Detection(both, 0.4, {})])
    assert [len(found) for found in matched(look(canvas), pair)] == [1, 1]


def test_a_tall_glass_of_a_dark_drink_is_one_container():
    truths = json.loads((SCENES / "2.json").read_text())
    scene = look(SCENES / "2.jpg")
    assert len(scene.containers) == len(truths)
    ((glass,),) = matched(scene, [truths[0]["box"]])
    assert glass.fill == pytest.approx(truths[0]["fill"], abs=0.06)


def test_a_crowd_of_30_glasses_gives_30():
    drinks = (WATER, TEA, COLA)
    crowd = [
        Placed(
            (105 * (column - 2.5), 150 * (row - 2)),
            "barrel glass",
            fill=0.2 + 0.1 * column,
            drink=drinks[(row + column) % 3],
        )
        for row, column in np.ndindex(5, 6)
    ]
    render = render_arrangement(crowd, aimed(np.array([0, 0, 30]), 1_300, 45, 0, 900, (640, 480)), seed=8)
    scene = look(render.image)
    assert len(scene.containers) == 30
    assert [len(found) for found in matched(scene, [subject.box for subject in render.subjects])] == [1] * 30


def test_neither_a_reflection_nor_an_upturned_glass_gets_a_fill():
    table = [
        Placed((-110, 0), "coupe", fill=0.6, drink=TEA),
        Placed((0, 0), "barrel glass", upside_down=True),
        Placed((110, 0), "weizen glass", fill=0.5, drink=TEA),
    ]
    render = render_arrangement(table, aimed(np.zeros(3), 700, 15, 0, 640, (480, 480)), seed=8, mirror=True)
    scene = look(render.image)
    (coupe,), (upturned,), (tall,) = matched(scene, [subject.box for subject in render.subjects])
    assert (upturned.upright, upturned.fill) == (False, None)
    assert [each for each in scene.containers if each.fill is not None] == [tall, coupe]


def test_real_cartons_are_found(shared_data):
    folder = shared_data / "photos/cartons"
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))[::20]
    largest = [[each.kind for each in look(folder / row["file"]).containers[:1]] for row in rows]
    assert largest.count(["carton"]) >= 4
