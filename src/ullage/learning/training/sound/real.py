"""Training examples from recordings of real pours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ullage.geometry.container import Floats
from ullage.geometry.resonance import fundamental_hz
from ullage.hearing.decoding import read_sound
from ullage.hearing.spectrogram import STEP_S, band_power, step_spectra, step_times_s
from ullage.learning.datasets.flow_steps import flow_steps
from ullage.learning.datasets.labelled_pours import Labelled
from ullage.learning.progress import progress
from ullage.learning.training.sound.examples import Example, make_example
from ullage.learning.training.sound.recording_chain import RecordingChain

# High enough that a pour which is slowed by a third still fills every band.
RECORDING_RATE = 24_000
# Played faster, a pour is one into a smaller container.
_SIZES = (0.7, 0.77, 0.84, 0.9, 0.95, 1.0, 1.05, 1.12, 1.2, 1.3, 1.42)
_RISING_MM_PER_S = 1.5
# A level is trusted this far into a gap in its label, and this far beyond the label's ends.
_BRIDGED_S, _HELD_S = 1.2, 0.4


def real_examples(
    pours: Sequence[Labelled], chain: RecordingChain, sizes: Sequence[float] = _SIZES
) -> dict[str, list[Example]]:
    """Give each container's pours, as they would sound if it were each of `sizes` times as large."""
    rng = np.random.default_rng(3)
    examples = defaultdict(list)
    for pour in progress(pours, "Reading real pours"):
        samples, sample_rate = read_sound(pour.clip.path, sample_rate=chain.sample_rate)
        heard = flow_steps(band_power(samples, sample_rate))
        for size in sizes:
            # Each of a phone's microphones hears the pour a little differently, and their mix differently again.
            choices = [*samples.T, samples.mean(axis=1)]
            sound = chain.apply(np.ascontiguousarray(choices[rng.integers(len(choices))]), rng)
            spectra = step_spectra(sound, sample_rate / size)
            time_s = step_times_s(len(spectra)) / size
            level_mm = size * _level_mm(pour, time_s)
            sounding = np.interp(time_s, step_times_s(len(heard)), heard) > 0.5
            # A smooth stream can be silent, and then only the rising level shows that it flows.
            rising = np.maximum.accumulate(sounding) & (np.gradient(level_mm) < -_RISING_MM_PER_S * STEP_S)
            container = pour.clip.container.scaled(size)
            pitch_hz = fundamental_hz(container, np.nan_to_num(level_mm).clip(0, container.height_mm))
            pitch_hz[np.isnan(level_mm)] = np.nan
            example = make_example(
                spectra,
                container,
                level_mm,
                sounding | rising,
                rng,
                fundamental_hz=pitch_hz,
                trust=pour.trust,
            )
            examples[pour.clip.container_id].append(example)
    return examples


def _level_mm(pour: Labelled, time_s: Floats) -> Floats:
    """Give the labelled level, with its short gaps bridged. It is NaN in a long gap, and beyond the label's ends."""
    known_s = pour.time_s[np.isfinite(pour.level_mm)]
    is_near = np.abs(time_s[:, None] - known_s).min(axis=1) <= _BRIDGED_S
    is_inside = (known_s[0] - _HELD_S <= time_s) & (time_s <= known_s[-1] + _HELD_S)
    return np.where(is_near & is_inside, pour.bridged_mm(time_s), np.nan)
