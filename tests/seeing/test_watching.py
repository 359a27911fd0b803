import json
from itertools import count

import av
import numpy as np
import pytest
from PIL import Image

import ullage
from ullage.apps.cli.photo_demo import SCENES
from ullage.learning.datasets.labelled_pours import measured
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.seeing.video import read_frames
from ullage.seeing.watching import Watcher

PHOTO = Image.open(SCENES / "0.jpg").convert("RGB")
MUG, GLASS, _ = json.loads((SCENES / "0.json").read_text())


def alone(shift_px=0, covered=False, subject=GLASS):
    """One rendered container, cut out from its neighbours. A flat patch, as a hand is, may cover all but its rim."""
    x1, y1, x2, y2 = map(round, subject["box"])
    pixels = np.array(PHOTO.crop((x1 - 20, y1 - 20, x2 + 20, y2 + 20)))
    if covered:
        pixels[len(pixels) // 4 :] = 190, 140, 110
    padded = np.pad(pixels, ((10, 10 + len(pixels) % 2), (60 + shift_px, 60 - shift_px), (0, 0)), "edge")
    return Image.fromarray(padded[:, : padded.shape[1] // 2 * 2])


def feeder(watcher):
    """Gives a function that shows a picture for some frames, at ten a second, and returns their readings."""
    ticks = count()
    return lambda picture, frames: [watcher.feed(picture, next(ticks) / 10) for _ in range(frames)]


def write_video(path, pictures, rate):
    with av.open(str(path), "w") as media:
        stream = media.add_stream("mpeg4", rate=rate, bit_rate=10**7)
        stream.codec_context.width, stream.codec_context.height = pictures[0].size
        for picture in [*map(av.VideoFrame.from_image, pictures), None]:
            media.mux(stream.encode(picture))
    return path


@pytest.mark.parametrize("rate", [25, 30])
def test_a_still_glass_gives_its_fill_ten_times_a_second_and_no_pour(tmp_path, rate):
    readings = list(ullage.watch(write_video(tmp_path / "still.mp4", [alone()] * rate, rate)))
    assert [reading.time_s for reading in readings] == pytest.approx(np.arange(10) / 10, abs=0.035)
    assert all(reading.seen and not reading.pouring for reading in readings)
    assert [reading.fill for reading in readings[5:]] == pytest.approx([GLASS["fill"]] * 5, abs=0.06)
    assert len({reading.capacity_ml for reading in readings[5:]}) == 1


def test_a_known_size_gives_narrow_millimetres_and_a_guessed_one_wide_ones():
    cup = ullage.Container.frustum(height_mm=200, top_diameter_mm=100)
    known, guessed = (feeder(Watcher(container))(alone(), 6)[-1] for container in (cup, None))
    assert known.capacity_range_ml == (cup.capacity_ml, cup.capacity_ml)
    assert known.air_column_mm == pytest.approx(200 * (1 - known.fill))
    assert np.ptp(known.air_column_range_mm) < 30
    assert guessed.capacity_range_ml[1] > 1.5 * guessed.capacity_range_ml[0]


def test_an_opaque_mug_gets_no_level():
    watcher = Watcher()
    assert {reading.fill for reading in feeder(watcher)(alone(subject=MUG), 8)} == {None}
    assert watcher.reason == "it is opaque"


def test_a_covered_level_is_not_given_and_comes_back():
    show = feeder(Watcher())
    before = show(alone(), 6)[-1]
    assert [reading.fill for reading in show(alone(covered=True), 4)] == [None] * 4
    assert show(alone(), 2)[-1].fill == pytest.approx(before.fill, abs=0.03)


def test_a_glass_that_is_taken_away_is_a_fault_until_one_is_put_back():
    show = feeder(Watcher())
    nothing = Image.new("RGB", alone().size, "grey")
    assert show(nothing, 1)[-1] == ullage.Reading(0, seen=True)
    assert show(alone(), 10)[-1].fill is not None
    gone = show(nothing, 12)
    assert {reading.fill for reading in gone} == {None} and gone[-1].fault == "missing_cup"
    back = show(alone(), 11)[-1]
    assert back.fault is None and back.fill == pytest.approx(GLASS["fill"], abs=0.06)


def test_the_box_follows_a_glass_that_slides():
    show = feeder(Watcher())
    show(alone(), 5)
    fills = [show(alone(shift_px), 1)[0].fill for shift_px in range(5, 55, 5)]
    assert fills == pytest.approx([GLASS["fill"]] * 10, abs=0.07)


def test_among_several_containers_it_asks_for_a_box():
    watcher = Watcher()
    assert watcher.feed(PHOTO, 0).fill is None
    with pytest.raises(ullage.UllageError, match="several containers"):
        watcher.feed(PHOTO, 2)


def test_a_box_is_in_the_pixels_of_a_large_video(tmp_path):
    video = write_video(tmp_path / "large.mp4", [PHOTO.resize((3 * PHOTO.width, 3 * PHOTO.height))] * 6, 10)
    *_, last = ullage.watch(video, box=[3 * edge for edge in GLASS["box"]])
    assert last.fill == pytest.approx(GLASS["fill"], abs=0.06)
    with pytest.raises(ullage.UllageError, match="reaches outside"):
        next(ullage.watch(video, box=(0, 0, 9_000, 100)))


@pytest.fixture(scope="module")
def clips(shared_data):
    return load_clips(shared_data / "sound-of-water")


def test_a_real_pour_is_followed_as_it_fills_and_as_it_drains(clips):
    pour = measured([clip for clip in clips if clip.container_id == "container_43"])[0]
    frames = list(read_frames(pour.clip.path))
    true_mm = pour.air_column_mm(np.array([frame.time_s for frame in frames]))
    watcher = Watcher(pour.clip.container)
    readings = [watcher.feed(frame.photo(), index / 6) for index, frame in enumerate(frames + frames[::-1])]
    level_mm = np.array([reading.air_column_mm for reading in readings], float)
    assert np.isfinite(level_mm).mean() > 0.85
    assert np.nanmean(np.abs(level_mm - np.r_[true_mm, true_mm[::-1]])) < 4
    filling, draining = readings[len(frames) // 2], readings[-len(frames) // 2]
    assert filling.pouring and not draining.pouring
    assert draining.rise_mm_per_s == pytest.approx(-filling.rise_mm_per_s, rel=0.4)


def test_a_real_pour_is_followed_behind_stripes_that_pass_for_the_surface(clips):
    pour = measured([clip for clip in clips if clip.container_id == "container_39"])[0]
    readings = list(Watcher(pour.clip.container, pour.clip.box).readings(pour.clip.path))
    level_mm = np.array([reading.air_column_mm for reading in readings], float)
    errors_mm = np.abs(level_mm - pour.air_column_mm(np.array([reading.time_s for reading in readings])))
    assert np.isfinite(level_mm).mean() > 0.7
    assert np.nanpercentile(errors_mm, 95) < 14


def test_a_real_opaque_cup_never_gets_a_level(clips):
    watcher = Watcher()
    clip = next(clip for clip in clips if clip.container_id == "container_27")
    assert {reading.air_column_mm for reading in watcher.readings(clip.path)} == {None}
    assert watcher.reason == "it is opaque"
