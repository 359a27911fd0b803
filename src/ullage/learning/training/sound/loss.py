"""What the listener is trained to get right."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from ullage.hearing.model import AIR_COLUMN, QUANTITIES
from ullage.learning.fitting import Batch
from ullage.learning.training.sound.front_end import BANDS
from ullage.learning.training.sound.network import CLASSES, Head, ListenerNetwork

_QUANTITY_WEIGHTS = {
    "air_column_mm": 1.0,
    "rise_mm_per_s": 0.2,
    "mouth_mm": 0.2,
    "risen_mm": 0.12,
    "poured_ml": 0.15,
    "room_ml": 0.2,
}
_PER_MM = 0.08
_EVENT_WEIGHTS = (4.0, 2.0)
_HINDSIGHT_WEIGHT = 0.6
_RIDGE_WEIGHT = 0.25


def listener_loss(network: ListenerNetwork, batch: Batch) -> Tensor:
    """Sum the losses of the live answers, of where the fundamental lies and, in some batches, of hindsight."""
    # Processors with AVX-512 train half as fast again in bfloat16. Others would only be slowed by it.
    mixed_precision = torch.backends.cpu.get_cpu_capability() == "AVX512"
    with torch.autocast("cpu", enabled=mixed_precision):
        memory, ridge, _ = network.live(batch["spectrum"], batch["hints"])
        live = network.live_head(memory)
        hindsight = network.hindsight_head(network.hindsight(memory)[0]) if batch["looks_back"] else None

    wanted, weights = _wanted_distributions(network.live_head, batch)
    loss = _RIDGE_WEIGHT * _ridge_loss(ridge, batch["ridge_band"])
    # Live, a flow that cannot be heard is not reported. With hindsight, it is known from what follows.
    loss += _event_loss(live[0], batch["audible"], batch["diverted"])
    loss += _quantity_loss(network.live_head, live[1], wanted, weights)
    if hindsight is not None:
        loss += _HINDSIGHT_WEIGHT * _event_loss(hindsight[0], batch["flowing"], batch["diverted"])
        loss += _HINDSIGHT_WEIGHT * _quantity_loss(network.hindsight_head, hindsight[1], wanted, weights)
    return loss


def _wanted_distributions(head: Head, batch: Batch) -> tuple[Tensor, Tensor]:
    """Give each target's cumulative distribution at the classes' edges, and its weight, which is 0 if unknown."""
    targets = batch["targets"][..., : len(head.edges)]
    known = targets.isfinite()
    targets = torch.where(known, targets, head.edges[:, 1])
    place = ((targets[..., None] - head.edges[:, :-1]) / head.edges.diff()).clamp(0, 1).sum(-1, keepdim=True)
    # Each target is spread over neighbouring classes, which lets a median fall between them.
    below = torch.sigmoid((torch.arange(CLASSES + 1, device=place.device) - place).clamp(-8, 8) / 0.35)
    below = (below - below[..., :1]) / (below[..., -1:] - below[..., :1])
    return below, known * batch["weight"][..., None]


def _quantity_loss(head: Head, logits: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    log_probabilities = logits.log_softmax(-1)
    quantity_weights = logits.new_tensor([_QUANTITY_WEIGHTS[name] for name in QUANTITIES[: len(head.edges)]])
    entropy = -(wanted.diff() * log_probabilities).sum(-1) * quantity_weights
    # The ranked probability score of the air column, in millimetres: it is the mean error of a sure answer.
    misplaced = log_probabilities[..., AIR_COLUMN, :].exp().cumsum(-1) - wanted[..., AIR_COLUMN, 1:]
    error_mm = (misplaced.square() * head.edges[AIR_COLUMN].diff()).sum(-1)
    return ((entropy * weights).sum(-1) + _PER_MM * error_mm * weights[..., AIR_COLUMN]).mean()


def _event_loss(logits: Tensor, pouring: Tensor, diverted: Tensor) -> Tensor:
    events = logits.shape[-1]
    truths = torch.stack([pouring, diverted][:events], -1)
    losses = functional.binary_cross_entropy_with_logits(logits, truths, reduction="none")
    return (losses * logits.new_tensor(_EVENT_WEIGHTS[:events])).sum(-1).mean()


def _ridge_loss(ridge: Tensor, true_band: Tensor) -> Tensor:
    """The cross-entropy against a bell around the fundamental's band. It is nothing where that is unknown."""
    distance = torch.arange(BANDS, device=ridge.device) - true_band.nan_to_num(-99)[..., None]
    wanted = torch.exp(-distance.square().clamp(max=60) / 2) / 2.5
    return -(wanted * ridge.log_softmax(-1)).sum(-1).mean()
