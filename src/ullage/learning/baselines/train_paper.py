"""Trains the photo paper's networks on folders in COQE's layout."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ullage.errors import DataError
from ullage.learning.baselines.context import stored_context
from ullage.learning.baselines.paper_networks import CLASSES, Design, PaperNetwork
from ullage.learning.baselines.paper_tasks import answers, inputs
from ullage.learning.baselines.record import WEIGHTS, Record
from ullage.learning.baselines.search import Search, Task, train_rival
from ullage.learning.class_accuracy import best_constant, exact_match, per_class_accuracy
from ullage.learning.datasets.coqe import padded
from ullage.learning.datasets.photo_questions import Question, questions
from ullage.learning.fitting import Batch
from ullage.learning.progress import progress
from ullage.learning.run_settings import fingerprint

# What our own reader and detector take to train, as docs/photo-training.md gives it. Six networks share it.
DUE_MINUTES = 170 / 6
_MOST_VALIDATED = 400


@dataclass(frozen=True)
class Recipe:
    """How to train.

    Attributes:
        search: The learning rates, the optimiser, and how often the val split is scored.
        batch: The questions in a step.
        from_content: Whether the networks for comparison and pouring start from the one for content, if it is trained.
        bfloat16: Whether to compute in that type.
    """

    search: Search
    batch: int
    from_content: bool = False
    bfloat16: bool = False


ON_A_CPU = Recipe(
    Search((3e-4, 1e-3), round_steps=100, trial_rounds=1, patience_rounds=3), 16, from_content=True
)
# Section 6.1. It names no optimiser: SGD with momentum is that of the ResNet code that it builds on.
PAPER = Recipe(
    Search((1e-3,), round_steps=1_000, trial_rounds=1, patience_rounds=1, optimiser="sgd", most_steps=20_000),
    96,
)


def train_paper(
    design: Design, folders: Sequence[Path], work: Path, recipe: Recipe, *, most_minutes: float = math.inf
) -> Record:
    """Train or resume one network, and write the best on the val split to `network_file`.

    Its checkpoints go to a folder of `work` that is named after it. The error in its record is 100 less its
    per-class accuracy or, for pouring, less the per cent of exact sequences.
    """
    settings = {
        "data": fingerprint(folder / "train.json" for folder in folders),
        "size_px": design.size_px,
        "batch": recipe.batch,
    }
    record = train_rival(
        partial(_task, design, folders, work, recipe),
        recipe.search,
        work / design.name,
        settings,
        due_minutes=DUE_MINUTES,
        most_minutes=most_minutes,
    )
    network = PaperNetwork(design, imagenet=False)
    network.load_state_dict(torch.load(work / design.name / WEIGHTS, weights_only=True))
    network.save(network_file(design, work))
    return record


def network_file(design: Design, work: Path) -> Path:
    """Give the file in which `train_paper` leaves a network."""
    return work / f"{design.name}.safetensors"


def inverse_frequency(labels: Tensor, classes: int) -> Tensor:
    """Return (steps, classes) weights from (n, steps) labels, scaled so that a sample weighs 1 on average."""
    counts = torch.nn.functional.one_hot(labels, classes).sum(0)
    return torch.where(counts > 0, len(labels) / counts / (counts > 0).sum(1, keepdim=True), 0)


def sequence_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Return the paper's equation 1: class-weighted cross-entropy, averaged over the time steps."""
    return -(logits.log_softmax(2) * weights).gather(2, labels[..., None]).mean()


def _task(design: Design, folders: Sequence[Path], work: Path, recipe: Recipe) -> Task:
    asked, held_out = (_questions(folders, split, design.task) for split in ("train", "val"))
    held_out = [
        held_out[index] for index in np.random.default_rng(0).permutation(len(held_out))[:_MOST_VALIDATED]
    ]
    if design.context:
        images = {query.image for each in (*asked, *held_out) for query in each.queries}
        for image in progress(sorted(images), "Context"):
            stored_context(image)
    is_pouring = design.task == "pouring"
    labels = torch.tensor([padded(each.answer) if is_pouring else each.answer for each in asked]) - 1
    weights = inverse_frequency(labels, CLASSES[design.task])
    score = exact_match if is_pouring else per_class_accuracy
    truths = [question.answer for question in held_out]

    def draw(rng: np.random.Generator) -> Batch:
        picks = rng.integers(len(asked), size=recipe.batch)
        pixels, context = inputs(design, [asked[index] for index in picks])
        if rng.random() < 0.5:
            pixels, context = pixels.flip(-1), context.flip(-1)
        return {"pixels": pixels, "context": context, "labels": labels[picks]}

    def loss(network: Any, batch: Batch) -> Tensor:
        logits = network(batch["pixels"], batch["context"])
        return sequence_loss(logits, batch["labels"], weights.to(logits.device))

    def error(network: Any) -> float:
        return 100 - score(truths, answers(network, held_out))

    constant_error = 100 - score(truths, [best_constant(score, truths)] * len(truths))
    return Task(
        partial(_new_network, design, work, recipe), draw, loss, error, constant_error, recipe.bfloat16
    )


def _questions(folders: Sequence[Path], split: str, task: str) -> list[Question]:
    asked = [question for folder in folders for question in questions(folder, split, task)]
    if not asked:
        raise DataError(f"the {split} split has nothing for the task of {task}")
    return asked


def _new_network(design: Design, work: Path, recipe: Recipe) -> PaperNetwork:
    network = PaperNetwork(design)
    content = network_file(replace(design, task="content"), work)
    if recipe.from_content and design.task in ("comparison", "pouring") and content.exists():
        network.start_from(PaperNetwork.load(content))
    return network.to(memory_format=torch.channels_last)
