from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from ullage.learning.baselines.pouringnet import load_pouringnet
from ullage.learning.baselines.pouringnet_recipe import PouringNetRecipe
from ullage.learning.baselines.pouringnet_versions import VALIDATION_FOLD
from ullage.learning.datasets.labelled_pours import folds, group_of, measured
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.learning.evaluation.sound.methods import Reference
from ullage.learning.evaluation.sound.sources import Source
from ullage.learning.evaluation.sound.trials import Trial


@pytest.fixture
def clips(shared_data, tmp_path):
    """A short pour into each of three train containers, and a test pour that cannot be read."""
    known = [pour.clip for pour in measured(load_clips(shared_data / "sound-of-water"))]
    usable = [clip for clip in known if group_of(clip) == "train" and 4.5 < clip.duration_s < 8]
    few = list(
        {clip.container_id: clip for clip in usable if clip.container_id[10:] in ("7", "30", "43")}.values()
    )
    return [*few, replace(few[0], split="test", path=tmp_path / "absent.mp4")]


def test_the_validation_containers_are_kept_out_of_training(clips, tmp_path, monkeypatch):
    learnt = set()

    class Learnt(Exception):
        pass

    def note(examples):
        learnt.update(pour.clip.container_id for _, pour in examples)
        raise Learnt

    monkeypatch.setattr("ullage.learning.baselines.pouringnet_recipe.Crops", note)
    with pytest.raises(Learnt):
        PouringNetRecipe(SimpleNamespace(clips=clips), tmp_path).train("lstm")
    assert len(learnt) == 2 and learnt.isdisjoint(folds(clips)[VALIDATION_FOLD])


def test_fine_tuning_starts_from_the_network_of_the_hand_pours_and_both_can_be_scored(
    clips, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        "ullage.learning.datasets.spout_pours._POURS_PER_CONTAINER", {"train": 1, "validation": 1}
    )
    recipe = PouringNetRecipe(SimpleNamespace(clips=clips, further_pours=list), tmp_path, steps=2)
    trial = Trial.read(Source(clips[0].path, "cup", clips[0].container_id))
    for name in ("lstm-labels", "lstm-spout"):
        assert recipe.train(name).steps == 2
        level_mm = Reference(name, tmp_path / name).answer(trial, "untouched").level_mm
        assert np.isnan(level_mm[0]) and np.isfinite(level_mm[1:]).all()
    before, after = (load_pouringnet(tmp_path / name) for name in ("lstm-labels", "lstm-spout"))
    assert torch.equal(before.mean, after.mean)
    assert 0 < (after.output.weight - before.output.weight).norm() < 0.05 * before.output.weight.norm()
