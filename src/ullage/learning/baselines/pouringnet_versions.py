"""The versions of PouringNet that are trained and scored. Listing them needs no PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ullage.learning.datasets.labelled_pours import folds, most_filmed
from ullage.learning.datasets.sound_of_water import Clip

# A little more than the shipped listener's training takes.
LISTENER_MINUTES = 70.0
# No version learns from this fold's containers. They choose its learning rate and its checkpoint.
VALIDATION_FOLD = 2


@dataclass(frozen=True)
class Version:
    """One way to train PouringNet.

    Attributes:
        title: Its heading in the tables.
        encoder: "lstm", "gru" or "fc".
        data: The data set's "assumed" levels, "our labels", those of "one container" alone, the listener's own
            "augmented" batches, or simulated pours from a "spout", on which `BEFORE_THE_SPOUT` is fine-tuned.
        monotonic: Whether the loss has the paper's penalty on a falling level.
        due_minutes: The least core-minutes that it gets. Every version also trains until it converges.
    """

    title: str
    encoder: str
    data: Literal["assumed", "our labels", "one container", "augmented", "spout"]
    monotonic: bool = True
    due_minutes: float = 0.0


# By the name of each one's folder.
VERSIONS = {
    "lstm": Version("AudioLSTM, as in the paper", "lstm", "assumed", due_minutes=LISTENER_MINUTES),
    "lstm-augmented": Version("AudioLSTM, augmented", "lstm", "augmented", due_minutes=LISTENER_MINUTES),
    "lstm-labels": Version("AudioLSTM, our labels", "lstm", "our labels"),
    "gru": Version("AudioGRU", "gru", "our labels"),
    "fc": Version("AudioFC", "fc", "our labels"),
    "lstm-no-monotonicity": Version("AudioLSTM, no monotonicity", "lstm", "our labels", monotonic=False),
    "lstm-one-container": Version("AudioLSTM, one container", "lstm", "one container"),
    "lstm-spout": Version("AudioLSTM, fine-tuned", "lstm", "spout"),
}
BEFORE_THE_SPOUT = "lstm-labels"


def lone_container(clips: Sequence[Clip]) -> str:
    """Give the id of the container that one version learns alone: the most filmed one that is not for validation."""
    left_out = folds(clips)[VALIDATION_FOLD]
    return most_filmed(clip for clip in clips if clip.see_through and clip.container_id not in left_out)
