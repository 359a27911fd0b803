"""One resumable, seeded training loop for every network."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import LambdaCallback, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch import Tensor, nn

from ullage.learning.muon import Muon
from ullage.learning.progress import progress
from ullage.learning.run_settings import check_settings

Batch = dict[str, Tensor]

CHECKPOINT_EVERY = timedelta(seconds=30)


@dataclass(frozen=True)
class Schedule:
    """How a network is trained: by AdamW or Muon, at a learning rate that is warmed up and then decayed to zero."""

    steps: int
    learning_rate: float
    weight_decay: float = 0.01
    seed: int = 0
    muon: bool = False


def fit(
    network: nn.Module,
    draw: Callable[[np.random.Generator], Batch],
    loss: Callable[[Batch], Tensor],
    schedule: Schedule,
    folder: Path,
    *,
    optimiser: torch.optim.Optimizer | None = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Train `network` in place on batches from `draw`, resuming from the checkpoint in `folder` if there is one.

    Batch n depends only on the seed and n, so a resumed run sees the batches that an unbroken one would.
    An `optimiser` replaces AdamW, and keeps its own constant learning rate. `settings` describes the data and whatever
    else shapes the result: a checkpoint that was made with another schedule or other settings is refused.
    """
    check_settings(folder, {**asdict(schedule), **(settings or {})})
    checkpoint = folder / "last.ckpt"
    done = torch.load(checkpoint, map_location="cpu", weights_only=True) if checkpoint.exists() else None
    first_step = done["global_step"] if done else 0
    if done and first_step >= schedule.steps:
        network.load_state_dict(
            {key.removeprefix("network."): value for key, value in done["state_dict"].items()}
        )
    else:
        logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
        bar = progress(range(first_step, schedule.steps), f"Training {folder.name}")
        trainer = lightning.Trainer(
            max_steps=schedule.steps,
            max_epochs=-1,
            gradient_clip_val=1.0,
            logger=CSVLogger(folder, name=""),
            log_every_n_steps=25,
            enable_model_summary=False,
            enable_progress_bar=False,
            callbacks=[
                ModelCheckpoint(
                    folder, "last", train_time_interval=CHECKPOINT_EVERY, enable_version_counter=False
                ),
                LambdaCallback(on_train_batch_end=lambda *_: next(bar)),
            ],
        )
        batches = torch.utils.data.DataLoader(_Batches(draw, schedule, first_step), batch_size=None)
        with warnings.catch_warnings(), closing(bar):
            # Its advice on workers, and on resuming within an epoch, does not apply to batches drawn by number.
            warnings.filterwarnings("ignore", module="lightning")
            task = _Task(network, loss, schedule, optimiser).train()
            trainer.fit(task, batches, ckpt_path=checkpoint if done else None, weights_only=True)
            next(bar, None)
        trainer.save_checkpoint(checkpoint)
    network.cpu().eval()


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Make the processor take tiny numbers for zero. Running means decay to them, and it handles them slowly."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class _Batches(torch.utils.data.Dataset[Batch]):
    def __init__(self, draw: Callable[[np.random.Generator], Batch], schedule: Schedule, first: int) -> None:
        self._draw, self._schedule, self._first = draw, schedule, first

    def __len__(self) -> int:
        return self._schedule.steps

    def __getitem__(self, index: int) -> Batch:
        return self._draw(np.random.default_rng([self._schedule.seed, self._first + index]))


class _Task(lightning.LightningModule):
    def __init__(
        self,
        network: nn.Module,
        loss: Callable[[Batch], Tensor],
        schedule: Schedule,
        optimiser: torch.optim.Optimizer | None,
    ) -> None:
        super().__init__()
        self.network = network
        self._loss, self._schedule, self._optimiser = loss, schedule, optimiser

    def training_step(self, batch: Batch, _: int) -> Tensor:
        loss = self._loss(batch)
        self.log("loss", loss, batch_size=1)
        return loss

    def configure_optimizers(self) -> Any:
        if self._optimiser is not None:
            return self._optimiser
        steps = self._schedule.steps
        kind = Muon if self._schedule.muon else torch.optim.AdamW
        optimiser = kind(
            self.parameters(), self._schedule.learning_rate, weight_decay=self._schedule.weight_decay
        )

        def share_of_rate(step: int) -> float:
            warming_up = (step + 1) / min(100, steps / 10)
            decaying = (1 - step / steps) / 0.6
            return min(warming_up, 1, decaying)

        rate = torch.optim.lr_scheduler.LambdaLR(optimiser, share_of_rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": rate, "interval": "step"}}
