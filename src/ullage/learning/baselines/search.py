"""Trains a rival network for some minutes of CPU, and chooses its learning rate and checkpoint on validation.

Our own networks follow a schedule of a known length. A rival's best length and rate are not known, so this loop finds
them. It can be stopped at any moment, leaves the best weights so far, and goes on when it is given more time.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from ullage.files import replacing
from ullage.learning.baselines.record import WEIGHTS, Record, read_record, write_record
from ullage.learning.fitting import Batch, flushing_denormals
from ullage.learning.muon import Muon
from ullage.learning.progress import progress
from ullage.learning.run_settings import check_settings

_WARM_UP_STEPS = 30
_OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adamw": partial(torch.optim.AdamW, weight_decay=0.01, fused=True),
    "muon": partial(Muon, weight_decay=0.01),
    "sgd": partial(torch.optim.SGD, momentum=0.9, weight_decay=1e-4),
}
# A run's rate is cut whenever it has stopped improving. The last of these plateaus is its convergence.
_RATE_CUT = 0.3
_PLATEAUS = 3


@dataclass(frozen=True)
class Search:
    """How a network's settings are searched.

    Attributes:
        learning_rates: Each is tried in a run of its own, and the best run goes on.
        round_steps: The steps between two validations.
        trial_rounds: The rounds that each rate gets before the runs are compared.
        patience_rounds: The rounds with no improvement that make a plateau, or a quarter of the run if that is more.
        optimiser: "adamw", "muon" as for our listener, or "sgd" with momentum.
        most_steps: If given, training ends once a run has had this many steps, and no rate is cut.
        seed: Of the first run. Each further run takes the next.
    """

    learning_rates: tuple[float, ...]
    round_steps: int
    trial_rounds: int
    patience_rounds: int
    optimiser: Literal["adamw", "muon", "sgd"] = "adamw"
    most_steps: int | None = None
    seed: int = 0

    def cut_to(self, steps: int | None) -> Search:
        """Give the search that is one run of `steps` at the first rate, or this one if `steps` is None."""
        return replace(self, learning_rates=self.learning_rates[:1], most_steps=steps) if steps else self


@dataclass(frozen=True)
class Task:
    """What is to be learnt.

    Attributes:
        network: Makes an untrained network.
        draw: Draws a batch.
        loss: Gives a network's loss on a batch.
        error: Gives a network's error on validation.
        constant_error: That error for the best constant answer.
        bfloat16: Whether the loss and the error are computed in that type.
    """

    network: Callable[[], nn.Module]
    draw: Callable[[np.random.Generator], Batch]
    loss: Callable[[nn.Module, Batch], Tensor]
    error: Callable[[nn.Module], float]
    constant_error: float
    bfloat16: bool


@dataclass
class _Progress:
    rounds: int = 0
    best_error: float = math.inf
    stale_rounds: int = 0
    plateaus: int = 0


class _Run:
    """One learning rate and seed. What is validated is a running average of its weights, which needs no final decay."""

    def __init__(self, task: Task, search: Search, folder: Path, index: int) -> None:
        self._task, self._search, self._seed = task, search, search.seed + index
        self._path = folder / f"run-{index}.pt"
        self.learning_rate = search.learning_rates[index % len(search.learning_rates)]
        torch.manual_seed(self._seed)
        self._network = task.network()
        # The average stays on the CPU, where it is validated.
        self.average = AveragedModel(self._network, avg_fn=_recent_average, use_buffers=True).eval()
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network.to(self._device)
        self._optimiser = _OPTIMISERS[search.optimiser](self._network.parameters(), self.learning_rate)
        self._parts: dict[str, Any] = {
            "network": self._network,
            "average": self.average,
            "optimiser": self._optimiser,
        }
        self.progress = _Progress()
        if self._path.exists():
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
            self.progress = _Progress(**saved["progress"])
            for name, part in self._parts.items():
                part.load_state_dict(saved[name])

    @property
    def converged(self) -> bool:
        return self.progress.plateaus >= _PLATEAUS

    @property
    def steps(self) -> int:
        return self._steps_after(self.progress.rounds)

    def advance(self) -> float:
        """Train for one round, and give the error on validation."""
        self._network.train()
        for step in range(self.steps, self._steps_after(self.progress.rounds + 1)):
            self._step(step)
        with torch.no_grad(), torch.autocast("cpu", enabled=self._task.bfloat16):
            error = self._task.error(self.average.module)
        state = self.progress
        state.rounds += 1
        state.stale_rounds += 1
        if error < state.best_error:
            state.best_error, state.stale_rounds = error, 0
        is_plateau = state.stale_rounds >= max(self._search.patience_rounds, state.rounds / 4)
        if is_plateau and self._search.most_steps is None:
            state.plateaus += 1
            state.stale_rounds = 0
        return error

    def save(self) -> None:
        parts = {name: part.state_dict() for name, part in self._parts.items()}
        with replacing(self._path) as aside:
            torch.save(parts | {"progress": asdict(self.progress)}, aside)

    def _steps_after(self, rounds: int) -> int:
        steps = rounds * self._search.round_steps
        return min(steps, self._search.most_steps or steps)

    def _step(self, step: int) -> None:
        share_of_rate = min(1, (step + 1) / _WARM_UP_STEPS) * _RATE_CUT**self.progress.plateaus
        self._optimiser.param_groups[0]["lr"] = self.learning_rate * share_of_rate
        batch = self._task.draw(np.random.default_rng([self._seed, step]))
        batch = {name: values.to(self._device) for name, values in batch.items()}
        with torch.autocast(self._device, torch.bfloat16, enabled=self._task.bfloat16):
            loss = self._task.loss(self._network, batch)
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimiser.step()
        self.average.update_parameters(self._network)


def train_rival(
    make_task: Callable[[], Task],
    search: Search,
    folder: Path,
    settings: Mapping[str, object],
    *,
    due_minutes: float = 0.0,
    most_minutes: float = math.inf,
) -> Record:
    """Train until the best run has converged and `due_minutes` of CPU are spent, resuming from `folder`.

    Time that is left after convergence goes to the other rates, and then to new seeds.

    Args:
        make_task: Called only if there is work to do. The time that it takes is not counted.
        search: The rates to try, and the length of a round.
        folder: Gets the best weights so far, and their `Record`.
        settings: Describes the data. A folder that was trained with other settings is refused.
        due_minutes: The least core-minutes to spend, over all calls. `most_steps` overrides it.
        most_minutes: Stop after the round that reaches this many, whatever is still due.
    """
    check_settings(folder, {**asdict(search), **settings})
    record = replace(read_record(folder) or Record(), due_minutes=due_minutes)
    if _may_stop(record, most_minutes):
        return record
    task = make_task()
    runs = [_Run(task, search, folder, index) for index in range(record.runs or len(search.learning_rates))]
    with flushing_denormals():
        for _ in progress(count(), f"Training {folder.name}"):
            if all(run.converged for run in runs):
                runs.append(_Run(task, search, folder, len(runs)))
            record = _train_a_round(runs, search, folder, replace(record, constant_error=task.constant_error))
            if _may_stop(record, most_minutes):
                break
    return record


def _may_stop(record: Record, most_minutes: float) -> bool:
    return record.is_complete or record.ended or record.core_minutes >= most_minutes


def _train_a_round(runs: list[_Run], search: Search, folder: Path, record: Record) -> Record:
    """Advance the run that is still on trial or else the best that has not converged, and save what changed."""
    began_s = time.process_time()
    going = [run for run in runs if not run.converged]
    on_trial = [run for run in going if run.progress.rounds < search.trial_rounds]
    run = on_trial[0] if on_trial else _best(going)
    error = run.advance()
    if error < record.error or not record.runs:
        with replacing(folder / WEIGHTS) as aside:
            torch.save(run.average.module.state_dict(), aside)
        record = replace(record, error=error, learning_rate=run.learning_rate, steps=run.steps)
    run.save()
    record = replace(
        record,
        core_minutes=record.core_minutes + (time.process_time() - began_s) / 60,
        runs=len(runs),
        converged=_best(runs).converged,
        ended=run.steps == search.most_steps,
    )
    write_record(folder, record)
    return record


def _best(runs: list[_Run]) -> _Run:
    return min(runs, key=lambda run: run.progress.best_error)


def _recent_average(average: Tensor, latest: Tensor, steps: Tensor | int) -> Tensor:
    """Average over about the last tenth of the steps so far."""
    return average.lerp(latest, 10 / (10 + int(steps))) if average.is_floating_point() else latest
