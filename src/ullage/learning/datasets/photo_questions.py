"""The four tasks of See the Glass Half Full, as questions about the containers in photos."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ullage.learning.datasets import coqe
from ullage.seeing.section import Box


@dataclass(frozen=True)
class Query:
    """One container. `context` stands in for the stored map, for a photo outside a COQE folder."""

    image: Path
    box: Box
    context: Image.Image | None = None


@dataclass(frozen=True)
class Question:
    """A question about one container, or two for a comparison. `answer` is one class, or a pouring's sequence."""

    queries: tuple[Query, ...]
    answer: tuple[int, ...] = ()
    tilt_deg: float | None = None


def questions(folder: Path, split: str, task: str) -> list[Question]:
    """List what a split in COQE's layout asks for `task`: volume, content, comparison or pouring."""
    if task == "pouring":
        return [
            Question((Query(row.image, row.box),), row.sequence, row.tilt_deg)
            for row in coqe.read_pourings(folder, split)
        ]
    examples = coqe.read_examples(folder, split)
    if task == "comparison":
        listed = [(source, target, source.comparison or 0) for source, target in coqe.pairs(examples)]
        return [
            Question((Query(source.image, source.box), Query(target.image, target.box)), (answer,))
            for source, target, answer in listed or _drawn_pairs(examples)
        ]
    return [Question((Query(row.image, row.box),), (getattr(row, f"{task}_class"),)) for row in examples]


def _drawn_pairs(examples: list[coqe.Example]) -> list[tuple[coqe.Example, coqe.Example, int]]:
    """Pair containers across photos, for a set in which no photo has two, such as real frames."""
    known = [(example, example.truth) for example in examples if example.truth]
    partners = [known[index] for index in np.random.default_rng(0).permutation(len(known))]
    return [
        (source, target, coqe.comparison(source_truth, target_truth))
        for (source, source_truth), (target, target_truth) in zip(known, partners, strict=True)
    ]
