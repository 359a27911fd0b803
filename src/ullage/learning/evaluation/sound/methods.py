"""What a method is, and the methods that are given a trial's whole sound at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from scipy.signal import resample_poly

from ullage.geometry.container import Floats
from ullage.hearing.recording import listen
from ullage.learning.baselines.trivial_sound import latest, peak_picking_mm, typical_course
from ullage.learning.datasets.labelled_pours import Labelled
from ullage.learning.evaluation.sound.answers import LEVEL, Answers, Stopped, true_quantities, without_range
from ullage.learning.evaluation.sound.cases import ADD_TARGET, FILL_TARGET, LEVEL_TARGETS
from ullage.learning.evaluation.sound.live_methods import cached_model
from ullage.learning.evaluation.sound.trials import Target, Trial

if TYPE_CHECKING:
    from ullage.learning.baselines.pouringnet import PouringNet


class Method(Protocol):
    """A way of telling the level. It must pickle, since trials are spread over processes."""

    @property
    def name(self) -> str:
        """Its heading in the tables."""

    def answer(self, trial: Trial, case: str) -> Answers | None:
        """Answer a trial of the named case, or give None if this method cannot be scored in that case."""


@dataclass(frozen=True, eq=False)
class WholeRecording:
    """`listen`, which hears a recording with hindsight. It stops no pour."""

    model: Path | None
    name: str = "Ullage, whole recording"

    def answer(self, trial: Trial, case: str) -> Answers:
        """Hear the whole trial."""
        heard = listen(trial.samples, trial.sample_rate, model=cached_model(self.model))
        rows = np.column_stack([heard.pouring, heard.air_column_mm, heard.air_column_range_mm])
        rows = latest(heard.time_s, rows, trial.time_s)
        return Answers(rows[:, 0] == 1, {LEVEL: rows[:, 1:]}, pours=len(heard.pours))


@dataclass(frozen=True, eq=False)
class Reference:
    """The version of PouringNet that is trained in `folder`. It needs PyTorch."""

    name: str
    folder: Path

    def answer(self, trial: Trial, case: str) -> Answers | None:
        """Ask the network at every second chunk, which is as often as the listener steps."""
        from ullage.learning.baselines.pouringnet import SAMPLE_RATE

        if trial.tells_more_than_sound:
            return None
        samples = resample_poly(trial.samples, SAMPLE_RATE, trial.sample_rate).astype(np.float32)
        updates_s = trial.time_s[1::2]
        network = _cached_pouringnet(self.folder)
        level_mm = network.live_mm(network.frames(samples), updates_s)
        return Answers.from_levels(trial, latest(updates_s, level_mm, trial.time_s))


@dataclass(frozen=True, eq=False)
class PeakPicking:
    """The strongest band, read as a quarter wave."""

    name: str = "Peak picking"

    def answer(self, trial: Trial, case: str) -> Answers:
        """Pick the peak after each chunk."""
        return Answers.from_levels(trial, peak_picking_mm(trial.samples, trial.sample_rate, trial.time_s))


class Timer:
    """Hears nothing. It is told when the flow begins, and says what the median of some `pours` did by then."""

    def __init__(self, pours: Sequence[Labelled], name: str = "A timer") -> None:
        self.name = name
        self._course = typical_course(pours)
        truths = [true_quantities(pour, pour.time_s) for pour in pours]
        self._constants = {
            name: float(np.nanmedian(np.concatenate([truth[name] for truth in truths])))
            for name in truths[0].keys() - {LEVEL}
        }
        self._stops_after_s = {
            (target.kind, target.value): float(np.median([_reached_s(pour, target) for pour in pours]))
            for target in (*LEVEL_TARGETS, FILL_TARGET, ADD_TARGET)
        }

    def answer(self, trial: Trial, case: str) -> Answers:
        """Give the typical level for the time since the flow began, and stop after the typical time."""
        level_mm = np.interp(trial.time_s - trial.start_s, *self._course, left=np.nan)
        values = {name: np.full(len(level_mm), value) for name, value in self._constants.items()}
        estimates = {name: without_range(each) for name, each in (values | {LEVEL: level_mm}).items()}
        stops = {}
        for target in trial.targets:
            time_s = trial.start_s + self._stops_after_s[target.kind, target.value]
            stops[target] = Stopped(time_s, "target") if time_s <= trial.duration_s else Stopped()
        return Answers(np.isfinite(level_mm), estimates, stops)


@dataclass(frozen=True, eq=False)
class CrossValidated:
    """For each container's id, the method that was trained without it."""

    name: str
    by_container: Mapping[str, Method]

    def answer(self, trial: Trial, case: str) -> Answers | None:
        """Hand the trial to the method that has not heard its container."""
        return self.by_container[trial.source.group].answer(trial, case)


@cache
def _cached_pouringnet(folder: Path) -> PouringNet:
    from ullage.learning.baselines.pouringnet import load_pouringnet

    return load_pouringnet(folder)


def _reached_s(pour: Labelled, target: Target) -> float:
    reached_s: Floats = pour.time_s[pour.level_mm <= target.air_column_mm(pour.clip.container)]
    return float(reached_s[0]) if len(reached_s) else pour.clip.duration_s
