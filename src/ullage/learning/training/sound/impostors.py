"""Changes noises into ones that are harder to tell from a pour.

A few hundred recordings are soon learnt by heart. Breath, brushes and burners then pass for water, since they too are a
hiss with a resonance.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ullage.hearing.spectrogram import BINS_HZ, Floats32, step_times_s
from ullage.learning.training.sound.examples import total_power
from ullage.simulation.sound.draws import log_uniform, wander


def impostor(spectra: Floats32, rng: Generator) -> Floats32:
    """By chance give (steps, bins) spectra another pitch, resonances and a rhythm. Their mean power is kept."""
    power = total_power(spectra).mean()
    if rng.random() < 0.5:
        bins = np.arange(len(BINS_HZ)) * log_uniform(rng, 0.5, 1.6)
        spectra = spectra.take(bins.astype(int), axis=1, mode="clip")
    if rng.random() < 0.4:
        spectra = spectra * _resonances(len(spectra), rng)
    if rng.random() < 0.3:
        spectra = spectra * _rhythm(len(spectra), rng)
    return spectra * np.float32(power / (total_power(spectra).mean() + 1e-30))


def _resonances(steps: int, rng: Generator) -> Floats32:
    """Draw a (steps, bins) gain with a few peaks. They stay where they are, or waver far faster than a level rises."""
    wavering = rng.choice([0, rng.uniform(0.03, 0.2)]) * wander(rng, steps, span=rng.uniform(3, 10))
    gain = np.ones((steps, len(BINS_HZ)), np.float32)
    for _ in range(rng.integers(1, 4)):
        centre_hz = (log_uniform(rng, 250, 4_000) * np.exp(wavering)).astype(np.float32)[:, None]
        detuning = (BINS_HZ.astype(np.float32) / centre_hz - 1) * log_uniform(rng, 4, 25)
        gain += log_uniform(rng, 2, 40) / (1 + detuning * detuning)
    return gain


def _rhythm(steps: int, rng: Generator) -> Floats32:
    """Draw a (steps, 1) gain that swells and fades, from as slowly as breathing to as fast as scrubbing."""
    cycles = step_times_s(steps) * log_uniform(rng, 0.2, 6) + rng.random()
    swell = np.tanh(rng.uniform(1, 3) * np.sin(2 * np.pi * cycles))
    return np.exp(rng.uniform(0.5, 3) * swell).astype(np.float32)[:, None]
