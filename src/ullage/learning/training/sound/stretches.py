"""Cuts a stretch out of an example, changes its pace, puts in pauses, and works out its targets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ullage.geometry.container import Floats
from ullage.hearing.model import PAUSE_S, RISE
from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.learning.training.sound.examples import Example, decode
from ullage.simulation.sound.draws import log_uniform, wander

Flags = NDArray[np.bool_]

_TOP_UP_FROM_MM = (4, 55)
_OTHER_PACE_SHARE = 0.75
_GRAIN_STEPS = (4, 9)
_NEVER = -10_000


@dataclass(frozen=True)
class Stretch:
    """Part of a pour, with a row for each step.

    Attributes:
        spectra: The (steps, bins) sound, which is nothing in a pause.
        targets: The (steps, quantities) truth. NaN is unknown.
        flowing: Whether liquid is landing in the container.
        weight: The weight of the targets in the loss.
        ridge_band: The band of the fundamental, where it is known.
    """

    spectra: Floats32
    targets: Floats
    flowing: Flags
    weight: Floats
    ridge_band: Floats


def random_stretch(example: Example, most_steps: int, rng: Generator) -> Stretch:
    """Draw a stretch of up to `most_steps`, such that the time since it began says little of the level."""
    rows = _rows(example, rng)
    sound_rows = np.clip(_in_grains(rows, rng), 0, len(example.codes) - 1)
    sounding = np.ones(len(rows), bool)
    while rng.random() < 0.25:
        place = rng.integers(len(rows))
        pause = round(log_uniform(rng, 3, 60))
        rows = np.insert(rows, place, np.full(pause, rows[place]))
        sound_rows = np.insert(sound_rows, place, np.full(pause, sound_rows[place]))
        sounding = np.insert(sounding, place, np.zeros(pause, bool))
    rows, sound_rows, sounding = rows[:most_steps], sound_rows[:most_steps], sounding[:most_steps]

    air_column_mm, room_ml, _, _ = example.labels[rows].T
    _, _, flowed, ridge_band = example.labels[sound_rows].T
    flowing = (flowed > 0) & sounding
    spectra = decode(example.codes[sound_rows])
    spectra[~sounding] = 0
    # Spills happen near the brim, so errors there weigh more. In a pause the level is only held.
    near_brim = np.exp(-np.nan_to_num(air_column_mm) / 60)
    weight = np.where(flowing, 1 + near_brim, 0.2 * np.maximum.accumulate(flowing))
    return Stretch(
        spectra=spectra,
        targets=_targets(air_column_mm, room_ml, example.mouth_mm, flowing),
        flowing=flowing,
        weight=example.trust * weight,
        ridge_band=np.where(flowing, ridge_band, np.nan),
    )


def steps_since(flags: Flags) -> NDArray[np.int_]:
    """Count the steps since each one's last true flag: 0 where it is true, and very many before the first."""
    steps = np.arange(len(flags))
    return steps - np.maximum.accumulate(np.where(flags, steps, _NEVER))


def _rows(example: Example, rng: Generator) -> NDArray[np.int_]:
    """Choose the example's row for each step: from its start, from part-way, or as a top-up near the brim."""
    length = len(example.labels)
    top_up_row = int(np.argmax(example.labels[:, 0] < rng.uniform(*_TOP_UP_FROM_MM)))
    first = rng.choice([0, rng.uniform(0, 0.8) * length, top_up_row], p=[0.5, 0.32, 0.18])
    last = length if rng.random() < 0.55 else first + rng.uniform(0.1, 1) * (length - first)
    pace = np.ones(2 * length)
    if rng.random() < _OTHER_PACE_SHARE:
        pace = log_uniform(rng, 0.6, 1.5) * np.exp(rng.uniform(0, 0.3) * wander(rng, 2 * length, span=40))
    places = first + np.cumsum(pace) - pace[0]
    count = max(1, np.searchsorted(places, last - 0.5))
    return np.minimum(places[:count].round().astype(int), length - 1)


def _in_grains(rows: NDArray[np.int_], rng: Generator) -> NDArray[np.int_]:
    """Follow `rows` in short runs at the natural pace.

    Slowing a sound by repeating its steps would give every slowed pour a mark that no noise has.
    """
    grain = rng.integers(*_GRAIN_STEPS)
    steps = np.arange(len(rows))
    middles = np.minimum(steps // grain * grain + grain // 2, len(rows) - 1)
    return rows[middles] + steps - middles


def _targets(air_column_mm: Floats, room_ml: Floats, mouth_mm: float, flowing: Flags) -> Floats:
    """Give the columns of `QUANTITIES`."""
    steps = np.arange(len(flowing))
    gap_steps = np.r_[-_NEVER, steps_since(flowing)[:-1]] + 1
    starts = flowing & (gap_steps > PAUSE_S / STEP_S)
    began = np.maximum.accumulate(np.where(starts, np.maximum(steps - 1, 0), 0))
    risen_in_step_mm = -np.diff(air_column_mm, prepend=air_column_mm[0]) * flowing
    rise_mm_per_s = _nearby_sum(risen_in_step_mm) / np.maximum(_nearby_sum(flowing), 1) / STEP_S
    risen_mm = air_column_mm[began] - air_column_mm
    poured_ml = room_ml[began] - room_ml
    mouths_mm = np.full(len(steps), mouth_mm)
    targets = np.column_stack([air_column_mm, rise_mm_per_s, mouths_mm, risen_mm, poured_ml, room_ml])
    targets[~flowing, RISE] = np.nan
    return targets


def _nearby_sum(values: np.ndarray) -> Floats:
    return np.convolve(np.pad(values, 4), np.ones(9), "valid")
