"""Trains the detector on the frozen backbone's features of collages, which are computed once and kept on disk."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ullage.errors import DataError
from ullage.geometry.container import Floats
from ullage.learning.fitting import Batch, Schedule, fit
from ullage.learning.progress import progress
from ullage.learning.run_settings import check_settings, fingerprint
from ullage.learning.training.photos.boxed_photos import UNSURE, boxed_photos
from ullage.learning.training.photos.collages import Collage, Sources, close_up_of_prop, collage
from ullage.learning.training.photos.crowds import crowd
from ullage.learning.training.photos.detector_network import DetectorNetwork, detector_loss
from ullage.learning.training.photos.feature_cache import kept_arrays
from ullage.learning.training.photos.standardising import STEPS_PER_UNIT, kept_channels
from ullage.seeing.backbone import WIDTH
from ullage.seeing.detector import CELL_PX, patch_features
from ullage.simulation.rendering.scenery import clutter_files

_SHARD, _BATCH_PATCHES = 20, 7_680
_DROPPED_CHANNELS = 0.2
_CELL = np.dtype(
    [("box", "f4", 4), ("kind", "i8"), ("box_weight", "f4"), ("centredness", "f4"), ("score_weight", "f4")]
)


@dataclass(frozen=True)
class _Style:
    """One way to make pictures. Those of a shard have one size, and the shards take `sizes_px` in turn."""

    folder: str
    make: Callable[[np.random.Generator, Sources, tuple[int, int]], Collage]
    sizes_px: tuple[tuple[int, int], ...]
    seeds: tuple[int, ...]


# The smallest size is that of the detector's closer look.
_STYLES = (
    _Style("features", collage, ((448, 336), (336, 448), (448, 336)), ()),
    _Style("crowds", crowd, ((196, 196), (308, 224), (448, 336)), (1,)),
    _Style("props", close_up_of_prop, ((196, 196),), (2,)),
)


@dataclass(frozen=True)
class DetectorRecipe:
    """How many collages to make, with as many crowds and close-ups, and for how many steps to learn from them."""

    collages: int
    steps: int
    seed: int = 0
    bfloat16: bool = False


def train_detector(
    folders: Sequence[Path], clutter: Sequence[Path], run_directory: Path, recipe: DetectorRecipe
) -> DetectorNetwork:
    """Train a detector. A run resumes from the labels, features and checkpoints in `run_directory`.

    Args:
        folders: Renders, real frames, and sets of real photos. Only their train split is used.
        clutter: Folders of pictures that show no container.
        run_directory: Where the work is kept.
        recipe: The length of the run.
    """
    sets = [boxed_photos(folder, "train", run_directory / "teacher") for folder in folders]
    renders = [photo for photos in sets for photo in photos if photo.owners]
    if not renders:
        raise DataError("the detector learns from renders: give a folder that `ullage render` wrote")
    cut_outs, backdrops = clutter_files(clutter)
    sources = Sources(
        renders, [photos for photos in sets if photos and not photos[0].owners], backdrops, cut_outs
    )
    data = fingerprint([*(photo.image for photos in sets for photo in photos), *backdrops, *cut_outs])
    check_settings(run_directory / "features", {"data": data, "seed": recipe.seed})

    torch.manual_seed(recipe.seed)
    network = DetectorNetwork().to(memory_format=torch.channels_last)
    network.calibrate(_pictures(_STYLES[0], sources, recipe.seed, 0)[0])
    jobs = list(product(_STYLES, range(-(-recipe.collages // _SHARD))))
    shards = [
        _shard(network, style, sources, recipe.seed, number, run_directory)
        for style, number in progress(jobs, "Computing features")
    ]
    patches = np.array([features[0, ..., 0].size for features, _ in shards])

    def draw(rng: np.random.Generator) -> Batch:
        # A batch has pictures of one size, and as many of them as keep its work the same.
        chosen = rng.choice(len(shards), p=patches / patches.sum())
        alike = [shard for shard in shards if shard[0].shape == shards[chosen][0].shape]
        count = _BATCH_PATCHES // patches[chosen]
        picks = [(*alike[index], row) for index, row in rng.integers((len(alike), _SHARD), size=(count, 2))]
        targets = np.stack([targets[row] for _, targets, row in picks])
        return {
            "features": torch.from_numpy(np.stack([features[row] for features, _, row in picks])),
            "kept": kept_channels(rng, (count, 1, 1, 2 * WIDTH), _DROPPED_CHANNELS) / STEPS_PER_UNIT,
            **{name: torch.from_numpy(targets[name].copy()) for name in _CELL.names or ()},
        }

    def loss(batch: Batch) -> Tensor:
        precision = torch.bfloat16 if recipe.bfloat16 else torch.float32
        standardised = batch["features"].to(precision).mul_(batch["kept"].to(precision))
        with torch.autocast(standardised.device.type, torch.bfloat16, enabled=recipe.bfloat16):
            outputs = network(standardised)
        return detector_loss(outputs, batch)

    schedule = Schedule(recipe.steps, 4e-3, 0.15, recipe.seed, muon=True)
    settings = {"data": data, "collages": recipe.collages, "bfloat16": recipe.bfloat16}
    fit(network, draw, loss, schedule, run_directory / "detector", settings=settings)
    return network


def cell_targets(boxes: Floats, size_px: tuple[int, int]) -> NDArray[Any]:
    """Return a (rows, columns) table of what each cell should say of a picture with these (n, 5) boxes.

    A cell belongs to the box whose middle it is nearest, measured in that box's own size. The weights of one box's
    cells add up to 1, so a small container counts as much as a large one.
    """
    columns, rows = (np.arange(length // CELL_PX) + 0.5 for length in size_px)
    targets = np.zeros((len(rows), len(columns)), _CELL)
    targets["score_weight"] = 1
    for x1, y1, x2, y2 in boxes[boxes[:, 4] == UNSURE, :4] / CELL_PX:
        targets["score_weight"][np.outer((y1 < rows) & (rows < y2), (x1 < columns) & (columns < x2))] = 0
    sure = boxes[boxes[:, 4] != UNSURE]
    corners = sure[:, :4] / CELL_PX
    middles, spreads = (
        (corners[:, :2] + corners[:, 2:]) / 2,
        np.maximum((corners[:, 2:] - corners[:, :2]) / 6, 0.6),
    )
    across = (columns - middles[:, :1]) / spreads[:, :1]
    down = (rows - middles[:, 1:]) / spreads[:, 1:]
    bells = np.exp(-0.5 * (down[:, :, None] ** 2 + across[:, None, :] ** 2))
    for index, bell in enumerate(bells):
        own = (bell > 0.1) & (bell >= bells.max(axis=0))
        if own.any():
            targets["box"][own], targets["kind"][own] = corners[index], sure[index, 4]
            targets["box_weight"][own] = bell[own] / bell[own].sum()
            targets["centredness"][own] = np.minimum(1.5 * bell[own] / bell[own].max(), 1)
            targets["score_weight"][own] = np.sqrt(10 / bell[own].sum())
    return targets


def _pictures(style: _Style, sources: Sources, seed: int, number: int) -> tuple[Tensor, NDArray[Any]]:
    """Make the pictures of one shard, and return their features and their targets."""
    rng = np.random.default_rng([seed, number, *style.seeds])
    size_px = style.sizes_px[number % len(style.sizes_px)]
    images, boxes = zip(*(style.make(rng, sources, size_px) for _ in range(_SHARD)), strict=True)
    features = torch.from_numpy(np.stack([patch_features(image) for image in images]))
    return features, np.stack([cell_targets(each, size_px) for each in boxes])


def _shard(
    network: DetectorNetwork, style: _Style, sources: Sources, seed: int, number: int, run_directory: Path
) -> list[NDArray[Any]]:
    """Open one shard's packed features and its targets, after making them if the run directory lacks them."""
    folder = run_directory / style.folder
    folder.mkdir(exist_ok=True)

    def make() -> tuple[NDArray[np.int8], NDArray[Any]]:
        features, targets = _pictures(style, sources, seed, number)
        return network.packed(features), targets

    return kept_arrays([folder / f"{number}.{part}.npy" for part in ("features", "targets")], make)
