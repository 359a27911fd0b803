"""How the shipped listener is made. Each stage keeps its result, so a run resumes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import torch
from numpy.random import Generator

from ullage.hearing.model import load_model
from ullage.learning.datasets.labelled_pours import Labelled, folds, group_of, measured, measured_table
from ullage.learning.datasets.noise_recordings import noise_files, sound_files
from ullage.learning.datasets.sound_of_water import load_clips
from ullage.learning.fitting import Batch
from ullage.learning.run_settings import check_settings, checksum, fingerprint
from ullage.learning.training.sound.batches import Batches, Pools
from ullage.learning.training.sound.examples import Example
from ullage.learning.training.sound.model_files import load_network, save_model
from ullage.learning.training.sound.network import ListenerNetwork
from ullage.learning.training.sound.noise_bank import NoiseBank, is_validation_noise, noise_bank
from ullage.learning.training.sound.real import RECORDING_RATE, real_examples
from ullage.learning.training.sound.recording_chain import RecordingChain
from ullage.learning.training.sound.synthetic import synthetic_examples
from ullage.learning.training.sound.teaching import completed, taught_pours
from ullage.learning.training.sound.tuning import calibrate, needed_widening, pools_of, tune
from ullage.simulation.sound.splash import SAMPLE_RATE

_REAL_SHARE = 0.55
_PRETRAINING_RATE = 4e-3
_TUNING_RATE = 2.5e-3
# Real containers are few enough to be learnt by heart. Synthetic ones are not.
_TUNING_DROPOUT = 0.2


@dataclass(frozen=True)
class Effort:
    """The size of each stage."""

    synthetic_pours: int = 14_000
    noises: int = 1_400
    synthetic_steps: int = 11_000
    fold_steps: int = 800
    final_steps: int = 5_500
    calibration_batches: int = 40

    def times(self, factor: float) -> Effort:
        """Scale every stage by `factor`."""
        return Effort(**{name: max(2, round(size * factor)) for name, size in asdict(self).items()})


class Recipe:
    """The stages of training. Each makes what it needs of the earlier ones, and gives its model file.

    Args:
        data: A folder that holds `sound-of-water` and `noise`, and if possible `kitchen-noise` and `rooms`.
        run_directory: Where labels, checkpoints and models are kept.
        effort: The size of each stage.
        own_pours: Further pours to learn from.
    """

    def __init__(
        self, data: Path, run_directory: Path, effort: Effort, own_pours: Sequence[Labelled] = ()
    ) -> None:
        self._folder = run_directory
        self._effort = effort
        self._own_pours = [completed(pour, load_model()) for pour in own_pours]
        self.clips = load_clips(data / "sound-of-water")
        self._train_clips = [clip for clip in self.clips if group_of(clip) == "train"]
        self._measured = measured(self._train_clips)
        self._rooms = data / "rooms" if (data / "rooms").is_dir() else None
        kitchen = sound_files(data / "kitchen-noise") if (data / "kitchen-noise").is_dir() else []
        self._noise_paths = noise_files(data / "noise", test=False)
        self._noise_paths += [path for path in kitchen if not is_validation_noise(path)]
        data_used = {
            "pours": fingerprint(clip.path for clip in self._train_clips),
            "own recordings": fingerprint(pour.clip.path for pour in own_pours),
            "labels": checksum(measured_table([*self._measured, *self._own_pours])),
            "containers": checksum(repr([pour.clip.container for pour in (*self._measured, *own_pours)])),
            "noise recordings": fingerprint(self._noise_paths),
            "rooms": fingerprint(sound_files(self._rooms) if self._rooms else []),
        }
        check_settings(run_directory, asdict(effort) | data_used)

    def synthetic(self) -> Path:
        """Train a listener that has heard no real pour."""
        path = self._model_path("synthetic")
        if not path.exists():
            torch.manual_seed(0)
            network = ListenerNetwork()
            self._tune(network, path, [], self._effort.synthetic_steps, _PRETRAINING_RATE)
            self._save(network, path, self._effort.synthetic_steps)
        return path

    def folds(self) -> list[Path]:
        """For each fold, tune a listener on the measured pours of the other folds."""
        paths = []
        for index, left_out in enumerate(folds(self.clips)):
            path = self._model_path(f"fold-{index}")
            if not path.exists():
                network = load_network(self.synthetic())
                real = [
                    examples for name, examples in self._measured_examples.items() if name not in left_out
                ]
                self._tune(network, path, real, self._effort.fold_steps, _TUNING_RATE)
                self._save(network, path, self._effort.fold_steps)
            paths.append(path)
        return paths

    def listener(self) -> Path:
        """Tune the listener that ships on every label, and calibrate its ranges on the folds."""
        path = self._model_path("listener")
        if not path.exists():
            widening = self._folds_widening()
            network = load_network(self.synthetic())
            self._tune(network, path, self._real_without(()), self._effort.final_steps, _TUNING_RATE)
            calibrate(network, widening)
            self._save(network, path, self._effort.final_steps)
        return path

    def further_pours(self) -> list[Labelled]:
        """Give the train pours that have no measured level, as the folds label them, and the user's own.

        Bowls are left out, since they barely ring.
        """
        known = {pour.clip.name for pour in self._measured}
        clips = [clip for clip in self._train_clips if clip.name not in known and clip.kind != "bowl"]
        teachers = [load_model(path) for path in self.folds()]
        return [*taught_pours(clips, teachers, self._folder / "taught-labels"), *self._own_pours]

    def draw_without(self, containers: Collection[str]) -> Callable[[Generator], Batch]:
        """Give what draws the batches of the last stage, with no pour into the `containers` of these ids."""
        return self._batches(self._real_without(containers)).draw

    def _real_without(self, containers: Collection[str]) -> list[list[Example]]:
        further = real_examples(self.further_pours(), self._recording_chain)
        groups = [*self._measured_examples.items(), *further.items()]
        return [examples for name, examples in groups if name not in containers]

    def _batches(self, real: list[list[Example]]) -> Batches:
        pools: Pools = [(self._synthetic_examples, 1 - _REAL_SHARE), *pools_of(real, _REAL_SHARE)]
        return Batches(pools, self._noises)

    def _folds_widening(self) -> torch.Tensor:
        found = []
        for path, left_out in zip(self.folds(), folds(self.clips), strict=True):
            unheard = [examples for name, examples in self._measured_examples.items() if name in left_out]
            if unheard:
                batches = Batches(pools_of(unheard, 1), self._noises)
                found.append(needed_widening(load_network(path), batches, self._effort.calibration_batches))
        return torch.cat(found, 1)

    def _tune(
        self, network: ListenerNetwork, path: Path, real: list[list[Example]], steps: int, rate: float
    ) -> None:
        network.dropout = _TUNING_DROPOUT if real else 0.0
        tune(network, self._batches(real), steps, rate, self._folder / "checkpoints" / path.stem)

    def _save(self, network: ListenerNetwork, path: Path, steps: int) -> None:
        save_model(network, path, {"stage": path.stem, "steps": steps})

    def _model_path(self, stage: str) -> Path:
        return self._folder / f"{stage}.ullage"

    @cached_property
    def _recording_chain(self) -> RecordingChain:
        return RecordingChain(self._rooms, RECORDING_RATE)

    @cached_property
    def _synthetic_examples(self) -> list[Example]:
        chain = RecordingChain(self._rooms, SAMPLE_RATE)
        return synthetic_examples(self._effort.synthetic_pours, self._folder / "synthetic-pours", chain)

    @cached_property
    def _noises(self) -> NoiseBank:
        return noise_bank(self._effort.noises, self._noise_paths, self._recording_chain)

    @cached_property
    def _measured_examples(self) -> dict[str, list[Example]]:
        return real_examples(self._measured, self._recording_chain)
