"""Corrections through `api/look`, and files of any kind through `api/read` and `api/watch`."""

import base64
import io

import pytest
from PIL import Image

import ullage
from ullage.apps.output import plain
from ullage.apps.web import jobs


@pytest.fixture(scope="module")
def found(post, scene_photo):
    return post("look", scene_photo.path)[1]["containers"]


def test_containers_that_are_kept_by_index_stay_as_they_were_found(post, scene_photo, found):
    assert post("look?boxes=0;1;2", scene_photo.path)[1]["containers"] == found
    # Other bytes, so that the server has nothing of this photo in memory.
    _, scene = post("look?boxes=2;311,50,489,508", scene_photo.path.read_bytes() + b"\0")
    kept, drawn = scene["containers"]
    assert [kept[key] for key in ("box", "kind", "fill")] == [
        found[2][key] for key in ("box", "kind", "fill")
    ]
    assert drawn["box"] == [311, 50, 489, 508]
    assert post("look?boxes=", scene_photo.path)[1]["containers"] == []


def test_sizes_a_ruler_and_contents_give_what_the_library_gives(post, scene_photo):
    scene = ullage.look(scene_photo.path, ruler=(300, 540, 500, 540, 85.6))
    scene = scene.rescaled(scene.containers[0], height_mm=200)
    scene = scene.rescaled(scene.containers[0], top_diameter_mm=78, outside=True)
    scene = scene.rescaled(scene.containers[1], capacity_ml=700)
    glass, cup = scene.containers[0].assuming(covered=True), scene.containers[1].assuming(fill=0)
    query = (
        "ruler=300,540,500,540=85.6mm&height=20cm&outer_top=0=78mm&capacity=1=0,7l&fill=1=empty&covered=0=yes"
    )
    _, answer = post(f"look?{query}", scene_photo.path)
    for given, wanted in zip(answer["containers"], plain([glass, cup, scene.containers[2]]), strict=True):
        for key in ("capacity_range_ml", "liquid_ml"):
            assert given[key] == pytest.approx(wanted[key], rel=1e-3)
    assert answer["fits"][0][1]["needs"] == answer["tilts"][0]["needs"] == "uncovered"
    assert answer["fits"][0][1]["margin_ml"] == pytest.approx(700 - glass.liquid_ml, abs=1)
    assert answer["uncovered_tilts"][0]["liquid_ml"][::180] == pytest.approx([glass.liquid_ml, 0], abs=1)
    assert answer["uncovered_tilts"][2] is None


def test_a_height_with_no_index_is_of_the_measured_container(post, scene_photo):
    _, scene = post("look?measured=2&height=9cm", scene_photo.path)
    assert scene["containers"][2]["shape"]["profile"][-1][0] == pytest.approx(90, abs=1)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("boxes=90,90,10,10", "the box 90,90,10,10"),
        ("boxes=0;7", "no container 7"),
        ("boxes=" + ";".join("0" * 41), "the limit is 40"),
        ("boxes=0&measured=3&height=1cm", "counts from 0"),
        ("boxes=0&fill=1=empty", "counts from 0"),
        ("boxes=0&height=12mm", "12 mm"),
        ("measured=1", "give height too"),
        ("height=9cm;0=8cm", "given twice"),
        ("height=", "with its unit"),
        ("height=-1=9cm", "whole number"),
        ("covered=maybe", "yes or no"),
        ("ruler=1,2,3,4", "their distance"),
    ],
    ids=lambda value: value[:30],
)
def test_a_correction_that_makes_no_sense_is_named(post, scene_photo, query, cause):
    status, answer = post(f"look?{query}", scene_photo.path)
    assert status == 400 and cause in answer["error"]


def test_a_rotated_photo_gives_the_same_scene_and_an_upright_preview(post, scene_photo):
    upright, exif = Image.open(scene_photo.path), Image.Exif()
    exif[0x0112] = 6
    upright.save(as_it_is := io.BytesIO(), "PNG")
    upright.transpose(Image.Transpose.ROTATE_90).save(turned := io.BytesIO(), "PNG", exif=exif)
    straight, rotated = (post("look?boxes=311,50,489,508", file.getvalue())[1] for file in (as_it_is, turned))
    assert rotated == straight
    preview = Image.open(io.BytesIO(base64.b64decode(rotated["preview"].partition(",")[2])))
    assert preview.size == upright.size == tuple(rotated["size_px"]) and not preview.getexif()


def test_a_file_is_read_with_the_sense_that_suits_its_content(post, pour_file, videos):
    def senses(path):
        return {key: value for key, value in post("read?name=wrong.jpg", path)[1].items() if value}

    assert senses(pour_file) == {"recording": post("listen", pour_file)[1]}
    silent, muted = senses(videos.silent), senses(videos.muted)
    assert (silent.keys(), muted.keys()) == ({"video"}, {"recording", "video"})
    assert silent["video"]["readings"][-1]["fill"] == pytest.approx(videos.fill, abs=0.08)
    assert muted["video"]["readings"][-1]["fill"] == silent["video"]["readings"][-1]["fill"]


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("read", b"", "x: the file is empty"),
        ("read", b"some words" * 99, "x: it is not a photo, a recording or a video"),
        ("watch", b"some words" * 99, "x cannot be read as a video"),
    ],
    ids=["empty", "text", "text as a video"],
)
def test_an_unreadable_file_is_called_by_the_name_that_was_given(post, route, body, message):
    status, answer = post(f"{route}?name=x", body)
    assert status == 400 and answer["error"].startswith(message)


def test_a_photo_keeps_its_own_limit_of_size_among_files_of_any_kind(scene_photo):
    with pytest.raises(ullage.UllageError, match="over the limit"):
        jobs.read_upload(scene_photo.path, "x", model=None, max_photo_bytes=1_000)


def test_a_long_video_is_watched_only_to_the_limit_and_says_so(videos, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_WATCHED_S", 0.15)
    answer = jobs.watch_upload(videos.silent, "x", box=(80, 30, 258, 488))
    assert answer["cut_short"] and [reading["time_s"] for reading in answer["readings"]] == [0, 0.1]
