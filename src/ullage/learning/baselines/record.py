"""How much training a rival has had. It is kept beside the weights, and reading it needs no PyTorch."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

from ullage.errors import DataError
from ullage.files import write_file

WEIGHTS = "weights.pt"
_RECORD = "record.json"


@dataclass(frozen=True)
class Record:
    """The state of one rival's training.

    Attributes:
        core_minutes: The CPU time of all its runs, with their validation.
        due_minutes: The least that it is to get.
        runs: How many learning rates and seeds have been started.
        converged: Whether the best run has stopped improving.
        ended: Whether it was given a set number of steps in place of a search, and has had them.
        learning_rate: The rate of the run that the kept weights come from.
        steps: That run's steps when they were kept.
        error: Their error on validation.
        constant_error: The error of a constant answer there.
    """

    core_minutes: float = 0.0
    due_minutes: float = 0.0
    runs: int = 0
    converged: bool = False
    ended: bool = False
    learning_rate: float = 0.0
    steps: int = 0
    error: float = math.inf
    constant_error: float = math.inf

    def __str__(self) -> str:
        due = f" of {self.due_minutes:.0f}" if self.due_minutes else ""
        state = "converged" if self.converged else "ended at its set steps" if self.ended else "not converged"
        return (
            f"{self.core_minutes:.1f}{due} core-minutes, {state}; at step {self.steps} of rate {self.learning_rate:g}, "
            f"its error on validation is {self.error:.1f}, and a constant's is {self.constant_error:.1f}"
        )

    @property
    def is_complete(self) -> bool:
        """Whether it has converged and had its due."""
        return self.converged and self.core_minutes >= self.due_minutes


def read_record(folder: Path) -> Record | None:
    """Read the record in a rival's folder, or give None if no round of training has ended there."""
    path = folder / _RECORD
    if not path.exists():
        return None
    try:
        return Record(**json.loads(path.read_bytes()))
    except (TypeError, ValueError):
        raise DataError(f"{path} is damaged: use a new folder") from None


def write_record(folder: Path, record: Record) -> None:
    """Write the record into a rival's folder."""
    write_file(folder / _RECORD, json.dumps(asdict(record), indent=1))
