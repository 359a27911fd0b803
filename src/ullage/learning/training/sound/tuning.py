"""Trains the listener on batches, and calibrates its ranges on pours that it has not heard."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ullage.learning.fitting import Schedule, fit, flushing_denormals
from ullage.learning.training.sound.batches import Batches, Pools
from ullage.learning.training.sound.examples import Example
from ullage.learning.training.sound.loss import listener_loss
from ullage.learning.training.sound.network import ListenerNetwork

# The ranges are stretched to hold this share of a fold's truths. It is under nine in ten because a fold's listener
# has heard half as many containers as the final one, and errs more, and because smoothing adds two points.
_FOLD_COVERAGE = 0.85


def pools_of(containers: Iterable[list[Example]], share: float) -> Pools:
    """Divide `share` among containers. New containers teach more than further pours into the same one."""
    weights = [(examples, len(examples) ** 0.5) for examples in containers]
    total = sum(weight for _, weight in weights)
    return [(examples, share * weight / total) for examples, weight in weights]


def tune(network: ListenerNetwork, batches: Batches, steps: int, learning_rate: float, folder: Path) -> None:
    """Train `network` in place, keeping checkpoints in `folder`."""
    schedule = Schedule(steps, learning_rate, weight_decay=0.05, seed=steps, muon=True)
    with flushing_denormals():
        fit(network, batches.draw, partial(listener_loss, network), schedule, folder)


@torch.inference_mode()
def needed_widening(network: ListenerNetwork, batches: Batches, count: int) -> torch.Tensor:
    """Tell how many times wider the live and the hindsight ranges must be to hold each truth: (2, n, quantities)."""
    found = []
    for seed in range(count):
        batch = batches.draw(np.random.default_rng(seed))
        memory, _, _ = network.live(batch["spectrum"], batch["hints"])
        _, live = network.live_head.answer(memory)
        _, hindsight = network.hindsight_head.answer(network.hindsight(memory)[0])
        low, middle, high = torch.stack([live, hindsight]).unbind(-1)
        error = batch["targets"] - middle
        widening = error.abs() / torch.where(error > 0, high - middle, middle - low)
        found.append(widening[:, batch["audible"] > 0])
    return torch.cat(found, 1)


def calibrate(network: ListenerNetwork, widening: torch.Tensor) -> None:
    """Stretch the ranges by the factors that hold most of the truths behind `widening`, from `needed_widening`."""
    live, hindsight = widening.nanquantile(_FOLD_COVERAGE, dim=1).nan_to_num(1).clamp(0.5, 4)
    network.live_head.widening.mul_(live[:, None])
    network.hindsight_head.widening.mul_(hindsight[:, None])
