"""Training batches: stretches of pours, strung together and mixed with noise.

Sounds are mixed as spectra, in which a pour has a mean total power of 1.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator

from ullage.hearing.model import QUANTITIES, hints
from ullage.hearing.spectrogram import BINS_HZ, Floats32, step_spectra
from ullage.learning.fitting import Batch
from ullage.learning.training.sound.device_effects import as_recorded, colour
from ullage.learning.training.sound.examples import Codes, Example, decode, total_power
from ullage.learning.training.sound.impostors import impostor
from ullage.learning.training.sound.noise_bank import NoiseBank
from ullage.learning.training.sound.stretches import Flags, random_stretch, steps_since
from ullage.simulation.sound.draws import log_uniform

Pools = list[tuple[Sequence[Example], float]]

_STEPS_PER_BATCH = 3_072
_LENGTHS = (96, 128, 128, 192, 192, 256, 384)
_HINDSIGHT_SHARE = 0.4
_NO_POUR_SHARE = 0.08
# A pour counts as heard for this many steps after it last stood out: real ones come in bursts.
_AUDIBLE_STEPS = 9
# It stands out if, in one of these groups of every fourth bin, it adds this many nepers to the noise on average.
_GROUP_STARTS = np.array([3, 8, 14, 22, 34, 52, 80])
_AUDIBLE_NEPERS = 0.5


class _Mixture:
    """One sequence of a batch, while it is put together. The sound of pours is kept apart from all other sound."""

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.pours = np.zeros((steps, len(BINS_HZ)), np.float32)
        self.noise = np.zeros_like(self.pours)
        self.targets = np.full((steps, len(QUANTITIES)), np.nan)
        self.ridge_band = np.full(steps, np.nan)
        self.weight = np.zeros(steps)
        self.flowing = np.zeros(steps, bool)
        self.diverted = np.zeros(steps, bool)

    def add_pour(self, start: int, example: Example, rng: Generator) -> int:
        """Lay a stretch of `example` from step `start`, and give the step after it."""
        stretch = random_stretch(example, self.steps - start, rng)
        span = slice(start, start + len(stretch.spectra))
        self.pours[span] = stretch.spectra * (colour(rng, tilt=0, ripple=0.2) * log_uniform(rng, 0.5, 2))
        self.targets[span] = stretch.targets
        self.ridge_band[span] = stretch.ridge_band
        self.weight[span] = stretch.weight
        self.flowing[span] = stretch.flowing
        return int(span.stop)

    def add_ringing(self, rng: Generator) -> None:
        """Let the room ring on after each cut."""
        kept = np.float32(log_uniform(rng, 0.02, 0.4))
        sounding = self.pours[:, 0] > 0
        for step in np.flatnonzero(~sounding & (steps_since(sounding) < 8)):
            self.pours[step] = kept * self.pours[step - 1]

    def audible(self, floor: Floats32) -> Flags:
        """Tell where the flow has lately stood out from the noise, and from the `floor` of its own recording."""
        noise = self.noise[:, ::4] + 2 * floor[::4] + np.float32(1e-12)
        added = np.log1p(np.maximum(self.pours[:, ::4] - 2 * floor[::4], 0) / noise)
        by_group = np.add.reduceat(added, _GROUP_STARTS, axis=1) / np.diff(
            _GROUP_STARTS, append=added.shape[1]
        )
        stands_out = self.flowing & (by_group.max(axis=1) > _AUDIBLE_NEPERS)
        return self.flowing & (steps_since(stands_out) <= _AUDIBLE_STEPS)


class Batches:
    """Draws batches. `pools` pairs each group of examples with its share of the pours."""

    def __init__(self, pools: Pools, noises: NoiseBank) -> None:
        self._pools = [examples for examples, _ in pools]
        shares = np.array([share for _, share in pools])
        self._shares = shares / shares.sum()
        self._noises = noises
        self._no_hints = hints(None)
        rng = np.random.default_rng(0)
        white = step_spectra(rng.standard_normal(2**20, np.float32), 16_000)
        self._white = white / white.mean(axis=0)
        # Twice the cosine of the phase between two sounds, averaged over a step's two windows.
        self._interference = np.cos(rng.uniform(0, np.pi, (2, *white.shape))).sum(axis=0).astype(np.float32)

    def draw(self, rng: Generator) -> Batch:
        """Draw a batch of (sequences, steps, ...) tensors, and whether hindsight is to be trained on it."""
        steps = int(rng.choice(_LENGTHS))
        sequences = [self._sequence(steps, rng) for _ in range(_STEPS_PER_BATCH // steps)]
        batch = {
            key: torch.from_numpy(np.stack([sequence[key] for sequence in sequences], dtype=np.float32))
            for key in sequences[0]
        }
        return batch | {"looks_back": torch.tensor(rng.random() < _HINDSIGHT_SHARE)}

    def _sequence(self, steps: int, rng: Generator) -> dict[str, np.ndarray]:
        example = self._example(rng)
        told = rng.choice(3, p=[0.7, 0.18, 0.12])
        mixture = _Mixture(steps)
        if rng.random() > _NO_POUR_SHARE:
            self._add_pours(mixture, example, rng, one_container=bool(told))
        else:
            self._add_false_starts(mixture, rng)
        floor = example.floor * np.float32(log_uniform(rng, 0.01, 1.5))
        if rng.random() < 0.92:  # Otherwise the gaps are digital silence.
            gaps = mixture.pours[:, 0] == 0
            mixture.noise[gaps] += _rows_of(self._white, int(gaps.sum()), rng) * floor
        if rng.random() < 0.6:
            mixture.add_ringing(rng)
        self._add_noises(mixture, rng)

        interference = np.sqrt(mixture.pours * mixture.noise) * _rows_of(self._interference, steps, rng)
        return {
            "spectrum": as_recorded(np.abs(mixture.pours + mixture.noise + interference), rng),
            "hints": (self._no_hints, example.sized_hints, example.shape_hints)[told],
            "targets": mixture.targets,
            "ridge_band": mixture.ridge_band,
            "weight": mixture.weight,
            "flowing": mixture.flowing,
            "audible": mixture.audible(example.floor),
            "diverted": mixture.diverted,
        }

    def _add_pours(self, mixture: _Mixture, example: Example, rng: Generator, *, one_container: bool) -> None:
        """Fill `mixture` with pours, the gaps between them, and other sounds that begin as suddenly."""
        step = 0 if rng.random() < 0.35 else round(log_uniform(rng, 2, 50))
        while step < mixture.steps:
            if rng.random() < 0.16:
                step = self._add_false_start(mixture, step, rng)
            else:
                step = mixture.add_pour(step, example, rng)
                if mixture.flowing[step - 1] and rng.random() < 0.3:
                    step = self._add_diversion(mixture, step, rng)
            if rng.random() < 0.92:
                step += round(log_uniform(rng, 5, 40))
            # A listener that was told of a container hears that one again, emptied.
            example = example if one_container else self._example(rng)

    def _add_false_starts(self, mixture: _Mixture, rng: Generator) -> None:
        """Fill `mixture` with one sound after another that is no pour, or now and then with none."""
        step = 0 if rng.random() < 0.7 else mixture.steps
        while step < mixture.steps:
            step = self._add_false_start(mixture, step, rng) + round(log_uniform(rng, 1, 20))

    def _add_false_start(self, mixture: _Mixture, start: int, rng: Generator) -> int:
        bank = self._noises.splashes if rng.random() < 0.35 else self._noises.rooms
        end = min(mixture.steps, start + round(rng.uniform(10, 70)))
        mixture.noise[start:end] += impostor(_noise(bank, end - start, log_uniform(rng, 0.2, 5), rng), rng)
        return end

    def _add_diversion(self, mixture: _Mixture, start: int, rng: Generator) -> int:
        """The container is taken away, and the stream lands in a sink."""
        end = min(mixture.steps, start + round(rng.uniform(12, 40)))
        if end > start:
            pour_power = total_power(mixture.pours[max(0, start - 30) : start]).mean()
            power = pour_power * log_uniform(rng, 0.3, 6)
            mixture.noise[start:end] += impostor(_noise(self._noises.splashes, end - start, power, rng), rng)
            mixture.diverted[start:end] = True
        return end

    def _add_noises(self, mixture: _Mixture, rng: Generator) -> None:
        """Add what goes on in the room, and a machine that may start and stop with the flow."""
        steps, has_pour = mixture.steps, mixture.flowing.any()
        for probability in (0.42, 0.1) if has_pour else (0.6, 0.2):
            if rng.random() < probability:
                noise = _noise(self._noises.rooms, steps, 10 ** (rng.uniform(-24, 4) / 10), rng)
                mixture.noise += noise * _part_time(steps, rng)
        if rng.random() < 0.3:
            noise = _noise(self._noises.machines, steps, 10 ** (rng.uniform(-12, 5) / 10), rng)
            if has_pour and rng.random() < 0.5:
                start = max(0, int(np.argmax(mixture.flowing)) - int(rng.integers(0, 10)))
                running_on_steps = rng.choice([0, 2, 8, steps])
                running = (steps_since(mixture.flowing) <= running_on_steps) | ~np.maximum.accumulate(
                    mixture.flowing
                )
                mixture.noise[start:] += noise[: steps - start] * running[start:, None]
            else:
                mixture.noise += noise * _part_time(steps, rng)

    def _example(self, rng: Generator) -> Example:
        pool = self._pools[rng.choice(len(self._pools), p=self._shares)]
        return pool[int(rng.integers(len(pool)))]


def _noise(bank: Sequence[Codes], steps: int, power: float, rng: Generator) -> Floats32:
    """Draw `steps` of a noise at about `power`. A short one is played backwards and forwards."""
    codes = bank[int(rng.integers(len(bank)))]
    first = 0 if rng.random() < 0.4 else rng.integers(len(codes))
    places = (first + np.arange(steps)) % (2 * len(codes))
    rows = np.minimum(places, 2 * len(codes) - 1 - places)
    gain = colour(rng, tilt=rng.normal(0, 0.5), ripple=0.5)
    sample = decode(codes[::4]).mean(axis=0)
    return decode(codes[rows]) * (gain * np.float32(power / (total_power(sample * gain) + 1e-3)))


def _part_time(steps: int, rng: Generator) -> Floats32:
    """Draw a (steps, 1) gain: mostly 1 throughout, but some noises start or stop part-way, or are one loud burst."""
    gain = np.ones((steps, 1), np.float32)
    if rng.random() < 0.25:
        start = int(rng.integers(-steps // 2, steps))
        is_burst = rng.random() < 0.4
        end = start + (int(rng.integers(2, 25)) if is_burst else steps)
        gain[: max(start, 0)] = 0
        gain[max(end, 0) :] = 0
        gain *= log_uniform(rng, 3, 100) if is_burst else 1
    return gain


def _rows_of(table: Floats32, count: int, rng: Generator) -> Floats32:
    start = rng.integers(len(table) - count)
    return table[start : start + count]
