import argparse
import json
import math
import re
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from PIL import Image

from ullage import Container
from ullage.apps.cli import photo_demo
from ullage.apps.cli.main import main
from ullage.seeing.marker import find_marker
from ullage.seeing.photo import load_photo
from ullage.simulation.rendering.arrangement import Placed, render_arrangement
from ullage.simulation.rendering.camera import aimed
from ullage.simulation.rendering.scale_cues import card_corners, intrinsics_of, sensed_depth, with_marker

PHOTO = str(photo_demo.SCENES / "0.jpg")
TRUTHS = json.loads((photo_demo.SCENES / "0.json").read_text())
# A covered opaque cup, a tall glass and a short one.
CUP, TALL, SHORT = (["--box", ",".join(map(str, truth["box"]))] for truth in TRUTHS)


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main([str(word) for word in words]) == status
        return capsys.readouterr()

    return command


def test_look_prints_a_table_and_draws_a_picture(run, tmp_path):
    lines = run("look", PHOTO, *CUP, *TALL, "--plot", tmp_path / "seen.png").out.splitlines()
    assert "can't tell: it is opaque" in lines[1]
    assert "6 (opaque)" in lines[1]
    assert "glass" in lines[2]
    assert Image.open(tmp_path / "seen.png").size == (1_200, 900)


def test_json_has_the_attribute_names_and_the_known_height(run):
    _, glass = json.loads(run("look", PHOTO, *CUP, *TALL, "--height", "12", "cm", "--of", "2", "--json").out)[
        "containers"
    ]
    assert {
        "box",
        "kind",
        "capacity_ml",
        "capacity_range_ml",
        "fill",
        "liquid_line_px",
        "shape",
    } <= glass.keys()
    assert glass["shape"]["profile"][-1][0] == 120


def test_a_bad_file_does_not_stop_a_batch(run, tmp_path):
    (tmp_path / "bad.jpg").write_text("not a photo at all")
    Image.new("RGB", (40, 40)).save(tmp_path / "small.png")
    printed = run(
        "look",
        tmp_path / "bad.jpg",
        tmp_path / "small.png",
        PHOTO,
        *TALL,
        "--json",
        "--plot",
        tmp_path / "out",
        status=1,
    )
    assert [json.loads(line)["file"] for line in printed.out.splitlines()] == [PHOTO]
    assert "bad.jpg: not a JPEG" in printed.err
    assert "small.png: the box" in printed.err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["0.jpg.look.jpg"]


def test_the_picture_never_replaces_the_photo(run, tmp_path):
    photo = shutil.copy(PHOTO, tmp_path)
    assert "over the input" in run("look", photo, "--plot", photo, status=1).err


def test_fits_answers_with_a_margin_or_a_reason(run):
    # 263 mL into a glass that has room for 17.
    boxes = ["--box", "122,229,260,416", "--box", "517,224,679,441"]
    fit = json.loads(run("fits", photo_demo.SCENES / "1.jpg", *boxes, "--from", 2, "--into", 1, "--json").out)
    assert fit["answer"] == "no"
    assert fit["margin_range_ml"][0] < fit["margin_ml"] < fit["margin_range_ml"][1] < 0
    assert "can't tell, as the container to pour into is opaque" in run("fits", PHOTO, *TALL, *CUP).out
    assert "no container 2" in run("fits", PHOTO, *TALL, status=1).err


def test_fits_takes_what_the_user_knows(run):
    boxes = (PHOTO, *SHORT, *CUP)
    assert "--into-fill says what it holds" in run("fits", *boxes).out
    assert "--uncovered takes it off" in run("fits", *boxes, "--into-fill", "empty").out
    told = (*boxes, "--uncovered", "--json")
    assert json.loads(run("fits", *told, "--fill", "10%", "--into-fill", "empty").out)["answer"] == "yes"
    assert json.loads(run("fits", *told, "--fill", "300ml", "--into-fill", "95%").out)["answer"] == "no"


def test_sizes_may_be_several_outer_and_of_several_containers(run):
    sizes = ["--height", "22cm", "--top", "7.5cm", "--height", "2=10", "cm", "--outside"]
    tall, short = json.loads(run("look", PHOTO, *TALL, *SHORT, *sizes, "--json").out)["containers"]
    measured = (tall["outer_height_mm"], tall["outer_top_diameter_mm"], short["outer_height_mm"])
    assert measured == pytest.approx((220, 75, 100), abs=0.1)
    assert tall["shape"]["profile"][-1][0] < 218


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--depth", "depth.png"], "--depth needs --camera"),
        (["--outside", "--capacity", "1l"], "--outside needs --height"),
        (["--ruler", "5,5,5,5=2cm"], "has no length"),
        (["--ruler", "5,5,50,5"], "their distance"),
        (["--marker", "50mm"], "no ArUco or AprilTag marker"),
    ],
)
def test_a_scale_that_cannot_be_used_is_named(command, words, cause):
    refused = command("look", PHOTO, *words)
    assert refused.status and cause in refused.err


def test_the_printed_marker_has_its_size_on_paper(run, tmp_path):
    run("marker", tmp_path / "marker.png", "--size", "4cm")
    page = Image.open(tmp_path / "marker.png")
    marker = find_marker(load_photo(page), 40)
    assert marker.is_own
    assert np.ptp(marker.corners_px, axis=0) / page.info["dpi"] * 25.4 == pytest.approx((40, 40), abs=0.2)
    assert "needs to end in" in run("marker", tmp_path / "pour.wav", status=1).err


def numbers(values):
    return ",".join(map(str, np.ravel(values)))


@pytest.fixture(scope="module")
def measurable(tmp_path_factory):
    """A render of a glass of thrice the usual capacity and a smaller one, with the options for each kind of scale."""
    folder, camera = (
        tmp_path_factory.mktemp("measurable"),
        aimed(np.array([30, 0, 40.0]), 560, 28, 0, 700, (640, 480)),
    )
    large = Container.frustum(height_mm=125, top_diameter_mm=106, bottom_diameter_mm=82)
    render = render_arrangement(
        [Placed((-50, 20), interior=large, fill=0.4), Placed((90, 50))], camera, seed=8
    )
    card_px = camera.project(card_corners(np.array([70, -90, 0]), 75, 0.1, standing=False))
    with_marker(render.image, card_px).save(folder / "photo.png")
    Image.fromarray(sensed_depth(np.random.default_rng(0), render)).save(folder / "depth.png")
    return SimpleNamespace(
        photo=[folder / "photo.png", "--camera", numbers(intrinsics_of(camera))],
        capacities_ml=[subject.vessel.interior.capacity_ml for subject in render.subjects],
        depth=["--depth", folder / "depth.png"],
        ruler=["--ruler", f"{numbers(card_px[2:])}=7.5cm"],
        marker=["--marker", "50mm"],
    )


@pytest.mark.parametrize("way", ["depth", "ruler", "marker"])
def test_each_true_scale_gives_look_fits_and_tilt_real_millilitres(run, measurable, way):
    words = [*measurable.photo, *getattr(measurable, way), "--json"]
    large, small = json.loads(run("look", *words).out)["containers"]
    assert [large["capacity_ml"], small["capacity_ml"]] == pytest.approx(measurable.capacities_ml, rel=0.12)
    assert large["true_scale"] and len(large["pose"]["rim_centre_mm"]) == 3
    assert json.loads(run("tilt", *words, "--fill", "100%").out)["liquid_ml"][0] == large["capacity_ml"]
    fit = json.loads(run("fits", *words, "--fill", "150ml", "--into-fill", "empty").out)
    assert (fit["answer"], fit["margin_ml"]) == ("yes", pytest.approx(small["capacity_ml"] - 150))


def test_no_picture_replaces_a_depth_image_or_a_photo_of_a_batch(run, tmp_path, measurable):
    depth = measurable.depth[1]
    for name in ("look", "tilt"):
        assert (
            "over the input" in run(name, *measurable.photo, *measurable.depth, "--plot", depth, status=1).err
        )
    photos = [shutil.copy(PHOTO, tmp_path / name) for name in ("a.jpg", "a.jpg.look.jpg")]
    assert "over the input" in run("look", *photos, "--plot", tmp_path, status=1).err


def test_tilt_reads_a_photo(run):
    tilt = json.loads(run("tilt", PHOTO, *SHORT, "--angle", "180°", "--json").out)
    assert tilt["fill"][0] == pytest.approx(TRUTHS[2]["fill"], abs=0.08)
    assert tilt["sequence"][-1] == 1
    assert run("tilt", PHOTO, *CUP).out.startswith("can't tell")
    assert (
        json.loads(run("tilt", PHOTO, *CUP, "--fill", "80%", "--uncovered", "--json").out)["fill"][0] == 0.8
    )


def test_tilt_gives_the_same_for_a_container_file_and_its_mesh(run, tmp_path):
    (tmp_path / "cup.toml").write_text("format = 1\nheight_mm = 100\ntop_diameter_mm = 80\n")
    outline = [(0, 0), (43, 0), (43, 104), (40, 104), (40, 4), (0, 4)]
    trimesh.creation.revolve(outline, sections=256).export(tmp_path / "cup.stl")
    for name in ("cup.toml", "cup.stl"):
        tilt = json.loads(
            run(
                "tilt",
                tmp_path / name,
                "--angle",
                45,
                "--fill",
                "400ml",
                "--json",
                "--plot",
                tmp_path / "tilt.png",
            ).out
        )
        assert tilt["liquid_ml"][0] == 400
        assert tilt["liquid_ml"][-1] == pytest.approx(math.pi * 40**2 * 60 / 1_000, rel=0.005)
    assert Image.open(tmp_path / "tilt.png").width > 500
    assert "more than the container has" in run("tilt", tmp_path / "cup.toml", "--fill", "2L", status=1).err
    assert "0 (upright) to 180" in run("tilt", tmp_path / "cup.toml", "--angle", 200, status=1).err
    for name in ("cup.toml", "photo.jpg"):
        assert "are for meshes" in run("tilt", tmp_path / name, "--unit", "cm", status=1).err


def test_the_demo_sets_its_answers_beside_the_truth(tmp_path, capsys):
    assert photo_demo.run(argparse.Namespace(plot=tmp_path / "demo.png", seed=0, json=False)) == 0
    truth = capsys.readouterr().out.partition("The truth")[2]
    assert [line.split()[0] for line in truth.splitlines()[2:5]] == ["1", "2", "3"]
    assert (tmp_path / "demo.png").exists()


def test_the_example_runs(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["look.py", PHOTO])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/look.py"), run_name="__main__")
    assert capsys.readouterr().out.count("% full") == 2


def test_a_batch_shows_progress_on_a_terminal(run, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    printed = run("look", tmp_path / "a.jpg", tmp_path / "b.jpg", status=1)
    assert "100%" in printed.err and not printed.out


def test_a_model_that_cannot_load_ends_a_batch_at_once(run, tmp_path):
    printed = run("look", PHOTO, PHOTO, "--model", tmp_path / "absent.safetensors", status=1)
    assert printed.err.count("absent.safetensors") == 1


def test_a_lying_container_has_no_fill_fit_or_tilt(run, tmp_path):
    Image.open(PHOTO).transpose(Image.Transpose.TRANSPOSE).save(path := tmp_path / "lying.png")
    x1, y1, x2, y2 = TRUTHS[1]["box"]
    box = ["--box", f"{y1},{x1},{y2},{x2}"]
    for words in (["look", path, *box], ["fits", path, *box, *box], ["tilt", path, *box]):
        assert re.search("can't tell.*it is not upright", run(*words).out)


@pytest.fixture
def cup_mesh():
    """80 mm across and 100 mm deep inside, so it holds 503 mL."""
    return trimesh.creation.revolve([(0, 0), (43, 0), (43, 104), (40, 104), (40, 4), (0, 4)], sections=256)


@pytest.mark.parametrize(("name", "scale"), [("a.obj", 1), ("a.PLY", 0.001), ("a.glb", 0.001)])
def test_tilt_reads_a_mesh_in_any_format_and_unit_with_y_up(run, tmp_path, cup_mesh, name, scale):
    cup_mesh.apply_transform(trimesh.transformations.rotation_matrix(-math.pi / 2, (1, 0, 0)))
    cup_mesh.apply_scale(scale).export(tmp_path / name)
    assert run("tilt", tmp_path / name).out.startswith("holds 503 mL")


def test_a_mesh_serves_as_a_container_and_saves_as_a_container_file(run, tmp_path, cup_mesh):
    cup_mesh.export(tmp_path / "cup.stl")
    run("container", "--container", tmp_path / "cup.stl", "--save", tmp_path / "cup.toml")
    assert "holds 503 mL" in run("container", "--container", tmp_path / "cup.toml").out


def test_tilt_names_what_is_wrong_with_a_mesh(run, tmp_path, cup_mesh):
    cup_mesh.apply_scale(0.1).export(tmp_path / "cup.stl")
    assert "give `unit`" in run("tilt", tmp_path / "cup.stl", status=1).err
    assert "check `unit`" in run("tilt", tmp_path / "cup.stl", "--unit", "m", status=1).err
    assert run("tilt", tmp_path / "cup.stl", "--unit", "cm").out.startswith("holds 503 mL")
    trimesh.creation.box((80, 80, 90)).export(tmp_path / "block.stl")
    assert "no cavity" in run("tilt", tmp_path / "block.stl", status=1).err


@pytest.mark.parametrize(
    ("level", "liquid_ml"),
    [("20mm", 402), ("2 cm", 402), ("80%", 402), ("250ml", 250), ("0.25 L", 250)],
)
def test_tilt_reads_a_level_as_people_type_it(run, tmp_path, level, liquid_ml):
    (tmp_path / "cup.toml").write_text("format = 1\nheight_mm = 100\ntop_diameter_mm = 80\n")
    tilt = json.loads(run("tilt", tmp_path / "cup.toml", "--fill", *level.split(), "--json").out)
    assert tilt["liquid_ml"][0] == pytest.approx(liquid_ml, abs=1)


@pytest.mark.parametrize(
    ("name", "option", "form"),
    [
        ("look", "--height", "20mm"),
        ("look", "--capacity", "250ml"),
        ("fits", "--top", "2cm"),
        ("tilt", "--fill", "80%"),
    ],
)
def test_a_bare_number_is_refused_with_the_forms(command, name, option, form):
    refused = command(name, PHOTO, option, 12)
    assert refused.status == 2 and form in refused.err


@pytest.mark.parametrize(
    "words", [["render", "--train=-1"], ["train-photos", "reader", "--work", "work", "--steps=0"]]
)
def test_a_count_that_makes_no_sense_is_refused(command, tmp_path, words):
    refused = command(*words, tmp_path)
    assert refused.status == 2 and "whole number" in refused.err
