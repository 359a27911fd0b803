"""The door through which every live method is scored, our own listener among them."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ullage.errors import ModelError
from ullage.hearing.listener import Listener
from ullage.hearing.model import load_model
from ullage.learning.evaluation.guests import imported_function, is_number_within, running
from ullage.learning.evaluation.sound.answers import Answers
from ullage.learning.evaluation.sound.trials import Trial
from ullage.reading import Reading

# A regression may overshoot the rim a little. Outside these, a number is no air column in millimetres.
PLAUSIBLE_MM = (-100, 2_000)

# Each process loads a model file once.
cached_model = cache(load_model)


@dataclass(frozen=True, eq=False)
class LiveMethod:
    """A method that is fed a trial chunk by chunk, and so cannot look ahead.

    Attributes:
        name: Its heading in the tables.
        start: Called with the sample rate for each trial. It returns a function that takes a float32 chunk of
            shape (n, channels) and returns the air column in mm so far, a `Reading`, or None.
        is_listener: Whether `start` and its function take the keywords of `Listener` and of `Listener.feed`.
        knows_container: Whether it is told each pour's container.
    """

    name: str
    start: Callable[..., Callable[..., object]]
    is_listener: bool = False
    knows_container: bool = False

    def answer(self, trial: Trial, case: str) -> Answers | None:
        """Feed `trial` to the method, or give None if it cannot be told what the trial tells.

        Raises:
            ModelError: The method raised an exception, or returned something that is no level.
        """
        if trial.tells_more_than_sound and not self.is_listener:
            return None
        where = f"the method {self.name}, on {trial.source.path.name} ({case})"
        with running(where):
            returned = self._feed(trial)
        levels = [each.air_column_mm if isinstance(each, Reading) else each for each in returned]
        for time_s, level in zip(trial.time_s, levels, strict=True):
            if level is not None and not is_number_within(level, PLAUSIBLE_MM):
                raise ModelError(
                    f"{where}, returned {level!r:.60} at {time_s:.2f} s: it must return None, a Reading, "
                    f"or the air column in mm as a number from {PLAUSIBLE_MM[0]} to {PLAUSIBLE_MM[1]}"
                )
        if not any(isinstance(each, Reading) for each in returned):
            return Answers.from_levels(trial, np.array(levels, float))
        if not all(isinstance(each, Reading) for each in returned):
            raise ModelError(f"{where}, returned a Reading for only some chunks: return one for each")
        return Answers.from_readings(trial, returned)

    def _feed(self, trial: Trial) -> list[Any]:
        told: dict[str, object] = {"starts_empty": True} if trial.starts_empty else {}
        if self.knows_container:
            told["container"] = trial.source.pour.clip.container
        feed = self.start(trial.sample_rate, **told)
        # The copy keeps a method that changes its chunks from spoiling the sound for the next.
        chunks = trial.samples.reshape(-1, trial.chunk_size, trial.samples.shape[1]).copy()
        if trial.flow_ml_per_s is None:
            return [feed(chunk) for chunk in chunks]
        flows = trial.flow_ml_per_s.tolist()
        return [feed(chunk, flow_ml_per_s=flow) for chunk, flow in zip(chunks, flows, strict=True)]


def listener_method(name: str, model: Path | None, *, knows_container: bool = False) -> LiveMethod:
    """Make the method of a `Listener` with a model file, or with the shipped model."""
    cached_model(model)
    return LiveMethod(
        name, partial(_start_listener, model), is_listener=True, knows_container=knows_container
    )


def imported_method(name: str) -> LiveMethod:
    """Make the method that `name` gives as "module:function". The current folder is searched first.

    Raises:
        SettingError: It cannot be imported, or is not a function.
    """
    imported_function(name)
    return LiveMethod(name, partial(_start_imported, name))


def _start_listener(model: Path | None, sample_rate: int, **told: Any) -> Callable[..., Reading]:
    return Listener(sample_rate, model=cached_model(model), **told).feed


def _start_imported(name: str, sample_rate: int) -> Callable[..., object]:
    return pkgutil.resolve_name(name)(sample_rate)
