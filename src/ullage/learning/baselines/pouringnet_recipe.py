"""Trains the versions of PouringNet that `ullage evaluate` sets beside the listener."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ullage.errors import DataError
from ullage.hearing.decoding import read_sound
from ullage.hearing.spectrogram import Floats32
from ullage.learning.baselines.pouringnet import (
    BFLOAT16,
    CROP_FRAMES,
    HOP_S,
    MONOTONICITY,
    SAMPLE_RATE,
    PouringNet,
    frames_of_spectra,
    load_pouringnet,
    network_class,
    paper_loss,
)
from ullage.learning.baselines.pouringnet_versions import (
    BEFORE_THE_SPOUT,
    VALIDATION_FOLD,
    VERSIONS,
    Version,
    lone_container,
)
from ullage.learning.baselines.record import Record
from ullage.learning.baselines.search import Search, Task, train_rival
from ullage.learning.datasets.labelled_pours import Labelled, assumed, folds, group_of, measured
from ullage.learning.datasets.level_error import mean
from ullage.learning.datasets.sound_of_water import Clip
from ullage.learning.datasets.spout_pours import spout_pours
from ullage.learning.fitting import Batch
from ullage.learning.progress import progress
from ullage.learning.run_settings import fingerprint

_BATCH = 16
_VALIDATION_EVERY_S = 1.5
_ON_CROPS = Search((3e-3, 1e-3, 3e-4), round_steps=150, trial_rounds=3, patience_rounds=3)
_ON_OUR_BATCHES = Search(
    (3e-3, 1e-3, 9e-3), round_steps=200, trial_rounds=3, patience_rounds=15, optimiser="muon"
)

Draw = Callable[[Generator], Batch]
# A pour's (n, channels) samples at 16 kHz, and its label.
Example = tuple[Floats32, Labelled]


class ListenerData(Protocol):
    """What our own listener learns from."""

    clips: list[Clip]

    def further_pours(self) -> list[Labelled]:
        """Give the labelled pours that have no measured level."""

    def draw_without(self, containers: Collection[str]) -> Draw:
        """Give the function that draws the listener's augmented batches, with no pour into `containers`."""


class PouringNetRecipe:
    """Trains each of `VERSIONS` in a folder of its name. Only the "train" group is learnt from.

    Args:
        data: The pours, their labels and the listener's batches.
        folder: The run directory's `references`.
        steps: For a trial, the steps that each version gets, in place of a search.
    """

    def __init__(self, data: ListenerData, folder: Path, steps: int | None = None) -> None:
        self._data, self._folder, self._steps = data, folder, steps
        self._left_out = folds(data.clips)[VALIDATION_FOLD]
        self._clips = [clip for clip in data.clips if group_of(clip) == "train"]
        self._pours_checksum = fingerprint(clip.path for clip in self._clips)
        self._samples = cache(_read)
        self._our_batches = cache(lambda: data.draw_without(self._left_out))

    def train(self, name: str, *, most_minutes: float = math.inf) -> Record:
        """Train or resume one version, until it is complete or has had `most_minutes` of CPU in all."""
        version = VERSIONS[name]
        search = _ON_OUR_BATCHES if version.data == "augmented" else _ON_CROPS
        settings = {"pours": self._pours_checksum, "validation": sorted(self._left_out)}
        return train_rival(
            partial(self._task, version),
            search.cut_to(self._steps),
            self._folder / name,
            settings,
            due_minutes=version.due_minutes,
            most_minutes=most_minutes,
        )

    def _task(self, version: Version) -> Task:
        kind = network_class(version)
        if version.data == "augmented":
            draw: Draw = partial(_as_paper_batch, self._our_batches())
        else:
            draw = Crops(self._with_samples(self._pours(version))).draw
        if version.data == "spout":
            network = partial(load_pouringnet, self._folder / BEFORE_THE_SPOUT)
            unheard = spout_pours(self._folder / "spout-pours", "validation")
        else:
            batches = [draw(np.random.default_rng(seed))["frames"].flatten(0, 1) for seed in range(16)]
            network = partial(_new_network, version, torch.cat(batches))
            unheard = measured(clip for clip in self._clips if clip.container_id in self._left_out)
        validation = Validation(self._with_samples(unheard), kind)
        loss = partial(paper_loss, monotonicity=MONOTONICITY if version.monotonic else 0)
        return Task(network, draw, loss, validation.error_mm, validation.constant_error_mm, BFLOAT16)

    def _with_samples(self, pours: Sequence[Labelled]) -> list[Example]:
        return [(self._samples(pour.clip.path), pour) for pour in progress(pours, "Reading pours")]

    def _pours(self, version: Version) -> list[Labelled]:
        if version.data == "spout":
            return spout_pours(self._folder / "spout-pours", "train")
        if version.data == "assumed":
            pours = assumed(self._clips)
        elif version.data == "one container":
            container_id = lone_container(self._data.clips)
            pours = measured(clip for clip in self._clips if clip.container_id == container_id)
        else:
            pours = [*measured(self._clips), *self._data.further_pours()]
        return [pour for pour in pours if pour.clip.container_id not in self._left_out]


class Crops:
    """The paper's training data: random 4 s crops, drawn in proportion to each pour's length."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._pours: list[tuple[Tensor, Tensor]] = []
        for samples, pour in examples:
            frames = PouringNet.frames(samples)
            if len(frames) >= CROP_FRAMES:
                level_mm = pour.air_column_mm(np.arange(len(frames), dtype=float) * HOP_S)
                self._pours.append((frames, torch.from_numpy(level_mm / 10).float()))
        if not self._pours:
            raise DataError("PouringNet trains on pours of 4 s or more, and there is none")
        self._lengths = np.array([len(frames) for frames, _ in self._pours])

    def draw(self, rng: Generator) -> Batch:
        """Draw (crops, 251, 257) `frames` and their (crops, 251) `air_column_cm`."""
        crops = []
        for index in rng.choice(len(self._pours), _BATCH, p=self._lengths / self._lengths.sum()):
            first = rng.integers(self._lengths[index] - CROP_FRAMES + 1)
            crops.append([part[first : first + CROP_FRAMES] for part in self._pours[index]])
        frames, labels = (torch.stack(parts) for parts in zip(*crops, strict=True))
        return {"frames": frames, "air_column_cm": labels}


class Validation:
    """Measures the mean live error of networks of one `kind`, at a few moments of each pour."""

    def __init__(self, examples: Sequence[Example], kind: type[PouringNet]) -> None:
        self._pours = []
        for samples, pour in examples:
            time_s = np.arange(1.0, len(samples) / SAMPLE_RATE, _VALIDATION_EVERY_S)
            self._pours.append((kind.frames(samples), time_s, pour.air_column_mm(time_s)))
        if not self._pours:
            raise DataError("PouringNet's checkpoint is chosen on validation containers, and there is none")
        median_mm = np.nanmedian(np.concatenate([true_mm for _, _, true_mm in self._pours]))
        self.constant_error_mm = mean(mean(np.abs(true_mm - median_mm)) for _, _, true_mm in self._pours)

    def error_mm(self, network: Any) -> float:
        """Give the mean over the pours of each one's mean absolute error."""
        return mean(
            mean(np.abs(network.live_mm(frames, time_s) - true_mm)) for frames, time_s, true_mm in self._pours
        )


def _new_network(version: Version, frames: Tensor) -> PouringNet:
    return network_class(version)(version.encoder).standardise_to(frames)


def _read(path: Path) -> Floats32:
    return read_sound(path, sample_rate=SAMPLE_RATE)[0]


def _as_paper_batch(draw: Draw, rng: Generator) -> Batch:
    """Draw one of the listener's batches. The level counts only where the flow can be heard."""
    batch = draw(rng)
    air_column_cm = (batch["targets"][..., 0] / 10).where(batch["audible"] > 0, torch.nan)
    return {"frames": frames_of_spectra(batch["spectrum"]), "air_column_cm": air_column_cm}
