"""Trains the reader on renders and real frames: its head alone, and then the backbone's adapters with it.

The head goes first because an untrained one would distort the pretrained features, and those are what carries the
reader from renders to photos.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ullage.errors import DataError
from ullage.learning.datasets.coqe import Example, by_photo, read_examples
from ullage.learning.fitting import Batch, Schedule, fit
from ullage.learning.run_settings import check_settings, fingerprint
from ullage.learning.training.photos.adapters import features, load_backbone
from ullage.learning.training.photos.clip_sections import with_sections
from ullage.learning.training.photos.crops import TARGET, Sample, samples
from ullage.learning.training.photos.feature_cache import cached, calibrate
from ullage.learning.training.photos.pretrained import normalised
from ullage.learning.training.photos.reader_loss import reader_loss
from ullage.learning.training.photos.reader_network import Head, ReaderNetwork
from ullage.learning.training.photos.standardising import STEPS_PER_UNIT, kept_channels
from ullage.seeing.backbone import FEATURES

# Of renders and of real frames: the crops in a batch of each stage, and the photos whose features are kept.
_HEAD_BATCH, _ADAPTER_BATCH, _CACHED_PHOTOS = (26, 6), (14, 10), (3_500, 1_600)
_DROPPED_CHANNELS = 0.1
# The adapters' learning rate, for a new reader and for one that has been trained before.
_FIRST_RATE, _LATER_RATE = 1.2e-3, 5e-4
Sets = tuple[list[Example], list[Example]]


@dataclass(frozen=True)
class ReaderRecipe:
    """The length of each stage. A run that goes on from the reader in the file `start` skips the head's stage.

    With `average`, the result is the mean of the weights before and after the adapters' stage, which keeps more of
    what the reader knew.
    """

    head_steps: int
    adapter_steps: int
    seed: int = 0
    bfloat16: bool = False
    start: Path | None = None
    average: bool = False

    @property
    def precision(self) -> torch.dtype:
        """The type in which the networks compute."""
        return torch.bfloat16 if self.bfloat16 else torch.float32


def train_reader(folders: Sequence[Path], run_directory: Path, recipe: ReaderRecipe) -> ReaderNetwork:
    """Train on the train split of each folder. A run resumes from the features and checkpoints in `run_directory`."""
    renders, frames = _read(folders)
    torch.manual_seed(recipe.seed)
    network = ReaderNetwork.load(recipe.start) if recipe.start else ReaderNetwork()
    # The cached features, the sections and both checkpoints all follow from these.
    settings = {
        "data": fingerprint(folder / "train.json" for folder in folders),
        "start": recipe.start and fingerprint([recipe.start]),
        "head_steps": None if recipe.start else recipe.head_steps,
        "seed": recipe.seed,
        "bfloat16": recipe.bfloat16,
    }
    check_settings(run_directory, settings)
    if recipe.start is None:
        _train_head(network.head, (renders, frames), run_directory, recipe)
    frames = with_sections(network.as_reader(), frames, run_directory / "sections.json")
    before = deepcopy(network.state_dict())
    _train_adapters(network, (renders, frames), run_directory, recipe)
    if recipe.average:
        network.load_state_dict(
            {name: (value + before[name]) / 2 for name, value in network.state_dict().items()}
        )
    return network


def _read(folders: Sequence[Path]) -> Sets:
    """Return the renders and the real frames. A small folder of renders is repeated, to weigh as the largest does."""
    sets = [read_examples(folder, "train") for folder in folders]
    for example in chain.from_iterable(sets):
        if not example.truth:
            raise DataError(
                f"{example.image} has only COQE's classes; the reader needs `ullage render` or `train-photos frames`"
            )
    rendered = [[each for each in examples if each.truth and each.truth.owner] for examples in sets]
    longest = max(map(len, rendered))
    renders = [each for examples in rendered for each in islice(cycle(examples), longest)]
    frames = [each for each in chain.from_iterable(sets) if each.truth and not each.truth.owner]
    if not renders:
        raise DataError(
            "the reader learns its geometry from renders: give a folder that `ullage render` wrote"
        )
    return renders, frames


def _train_head(head: Head, sets: Sets, run_directory: Path, recipe: ReaderRecipe) -> None:
    # Renders come in random order, but frames come clip by clip.
    renders = [each for _, group in by_photo(sets[0])[: _CACHED_PHOTOS[0]] for each in group]
    frames = sets[1][:: max(len(sets[1]) // _CACHED_PHOTOS[1], 1)]
    calibrate(head, renders)
    pools = []
    for name, examples in (("renders", renders), ("frames", frames)):
        shards = cached(head, examples, run_directory / "features" / name)
        pools.append([(shard, row) for shard in shards for row in range(len(shard.targets))])

    def draw(rng: np.random.Generator) -> Batch:
        picks = [
            pool[index]
            for pool, count in zip(pools, _HEAD_BATCH, strict=True)
            if pool
            for index in rng.integers(len(pool), size=count)
        ]
        packed = torch.from_numpy(np.stack([shard.features[row] for shard, row in picks]))
        return _batch(rng, [shard.targets[row] for shard, row in picks]) | {"features": packed}

    def loss(batch: Batch) -> Tensor:
        return _loss(head, batch["features"].to(recipe.precision).div_(STEPS_PER_UNIT), batch)

    fit(
        head,
        draw,
        loss,
        Schedule(recipe.head_steps, 3e-3, 0.1, recipe.seed, muon=True),
        run_directory / "head",
    )


def _train_adapters(network: ReaderNetwork, sets: Sets, run_directory: Path, recipe: ReaderRecipe) -> None:
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    backbone = load_backbone().to(device, recipe.precision)
    network.adapters.attach_to(backbone)
    if recipe.start:
        network.adapters.freeze_lower_half()

    def draw(rng: np.random.Generator) -> Batch:
        drawn: list[Sample] = []
        for examples, count in zip(sets, _ADAPTER_BATCH, strict=True):
            # One size of batch, since the CPU's kernels are tuned afresh for each new one.
            indices = rng.integers(len(examples), size=count) if examples else ()
            drawn += islice(
                (sample for index in indices for sample in samples(rng, [examples[index]])), count
            )
        crops, targets = zip(*drawn, strict=True)
        return _batch(rng, targets) | {"pixels": normalised(crops)}

    def loss(batch: Batch) -> Tensor:
        standardised = network.head.standardised(features(backbone, batch["pixels"]))
        return _loss(network.head, standardised.to(recipe.precision), batch)

    rate = _LATER_RATE if recipe.start else _FIRST_RATE
    schedule = Schedule(recipe.adapter_steps, rate, 0.1, recipe.seed, muon=True)
    fit(network, draw, loss, schedule, run_directory / "adapters")


def _batch(rng: np.random.Generator, targets: Sequence[NDArray[Any]]) -> Batch:
    stacked = np.stack(targets)
    labels = {name: torch.from_numpy(stacked[name].copy()) for name in TARGET.names or ()}
    return labels | {"kept": kept_channels(rng, (len(targets), 1, FEATURES), _DROPPED_CHANNELS)}


def _loss(head: Head, standardised: Tensor, batch: Batch) -> Tensor:
    with torch.autocast(
        standardised.device.type, torch.bfloat16, enabled=standardised.dtype == torch.bfloat16
    ):
        outputs = head.from_standardised(
            standardised * batch["kept"].to(standardised.dtype), batch["log_aspect"]
        )
    return reader_loss(outputs, batch)
