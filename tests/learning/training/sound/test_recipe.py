import json
import shutil
from itertools import groupby

import pytest

import ullage
from ullage.learning.datasets.labelled_pours import folds, group_of
from ullage.learning.datasets.noise_recordings import noise_files
from ullage.learning.datasets.sound_of_water import load_clips


@pytest.fixture(scope="module")
def clips(shared_data):
    return load_clips(shared_data / "sound-of-water")


def test_no_test_container_or_test_noise_is_trained_on_and_twins_share_a_fold(clips, shared_data):
    tested = {clip.container_id for clip in clips if clip.split == "test"}
    assert len(tested) == 8
    assert not tested & {clip.container_id for clip in clips if group_of(clip) == "train"}
    assert not tested & set().union(*folds(clips))
    for twins in ({"container_5", "container_25"}, {"container_17", "container_35"}):
        assert sum(twins <= fold for fold in folds(clips)) == 1
    test, train = (set(noise_files(shared_data / "noise", test=test)) for test in (True, False))
    assert (len(test), len(train), test & train) == (6, 11, set())


def test_a_small_data_folder_is_labelled_trained_on_and_scored(clips, shared_data, command, tmp_path):
    wanted = [clip for clip in clips if clip.container_id[10:] in ("7", "30", "43", "42", "40", "50")]
    few = [
        min(some, key=lambda clip: abs(clip.duration_s - 6)).name[:19]
        for _, some in groupby(sorted(wanted, key=_kind), _kind)
    ]
    source, data = shared_data / "sound-of-water", tmp_path / "data"
    (data / "sound-of-water/annotations").mkdir(parents=True)
    for name in ("videos", "by_container.csv", "annotations/boxes.csv", "annotations/containers.yaml"):
        (data / "sound-of-water" / name).symlink_to(source / name)
    heading, *rows = (source / "annotations/localisation.csv").read_text().splitlines()
    (data / "sound-of-water/annotations/localisation.csv").write_text(
        "\n".join([heading, *(row for row in rows if row[:19] in few)])
    )
    for name in ("noise/blanket_wind.opus", "noise/blanket_train.opus", "tap-pours/01.m4a"):
        (data / name).parent.mkdir(exist_ok=True)
        shutil.copy(shared_data / name, data / name)

    runs = tmp_path / "runs"
    trained = command("train", data, "--out", runs, "--effort", "0.1%", "--json")
    assert len(json.loads(trained.out)["models"]) == 5 + 8
    assert ullage.Listener(16_000, model=runs / "listener.ullage").feed([0.0] * 8_000).time_s == 0.5
    assert "synthetic_steps was 11 and is now 11000" in command("train", data, "--out", runs).err

    scored = command("evaluate", data, "--runs", runs, "--only", "levels", "folded", "ablations", "--json")
    levels, _, _ = (json.loads(line) for line in scored.out.splitlines())
    errors_mm = dict(zip(levels["columns"], levels["rows"][0], strict=True))
    assert errors_mm["Ullage"]["value"] < 8 < errors_mm["AudioLSTM, as in the paper (unfinished)"]["value"]


def _kind(clip):
    return clip.container_id, group_of(clip)
