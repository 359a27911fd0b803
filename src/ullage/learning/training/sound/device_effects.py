"""Changes spectra as other rooms and devices would."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from ullage.hearing.spectrogram import BINS_HZ, STEP_S, Floats32
from ullage.learning.training.sound.examples import total_power
from ullage.simulation.sound.acoustics import random_colour
from ullage.simulation.sound.draws import log_uniform, wander

_OCTAVES = np.log2(np.maximum(BINS_HZ, 100) / 100)
# Every example has a room and a microphone already. With a second one in all, no steady peak would be believed.
_PLAIN_SHARE = 0.35


def colour(rng: Generator, *, tilt: float, ripple: float) -> Floats32:
    """Draw a smooth gain for each bin."""
    return random_colour(rng, BINS_HZ, tilt=tilt, ripple=ripple).astype(np.float32)


def as_recorded(spectra: Floats32, rng: Generator) -> Floats32:
    """Give (steps, bins) spectra near echoes and a microphone's colour and, by chance, a phone's processing."""
    if rng.random() < _PLAIN_SHARE:
        gain = colour(rng, tilt=rng.normal(0, 0.3), ripple=0.15)
    else:
        gain = _echoes(rng) * colour(rng, tilt=rng.normal(0, 0.5), ripple=rng.uniform(0, 0.9))
    if rng.random() < 0.12:
        gain *= _low_pass(rng)
    spectra = spectra * gain
    if rng.random() < 0.12:
        spectra *= _noise_suppression(spectra, rng)
    if rng.random() < 0.25:
        spectra *= _gain_control(spectra, rng)
    spectra *= np.float32(log_uniform(rng, 1e-7, 1e-1))
    return spectra


def _echoes(rng: Generator) -> Floats32:
    comb = np.cos(2 * np.pi * BINS_HZ * log_uniform(rng, 2e-4, 4e-3)) / (1 + BINS_HZ / 3_000)
    fine_ripple = np.interp(_OCTAVES, np.linspace(0, _OCTAVES[-1], 140), wander(rng, 140, span=2))
    return np.exp(rng.uniform(0, 0.7) * comb + rng.uniform(0, 0.4) * fine_ripple).astype(np.float32)


def _low_pass(rng: Generator) -> Floats32:
    edge_hz = rng.uniform(3_500, 4_000) if rng.random() < 0.5 else rng.uniform(4_000, 7_700)
    return np.exp(-np.clip((BINS_HZ / edge_hz - 1) * log_uniform(rng, 30, 300), 0, 25)).astype(np.float32)


def _noise_suppression(spectra: Floats32, rng: Generator) -> Floats32:
    quietest = np.argsort(total_power(spectra))[: len(spectra) // 6]
    steady = spectra[quietest].mean(axis=0) * log_uniform(rng, 0.2, 2)
    return np.maximum(spectra / (spectra + steady + 1e-20), log_uniform(rng, 0.1, 0.5)) ** 2


def _gain_control(spectra: Floats32, rng: Generator) -> Floats32:
    kept = np.exp(-STEP_S / log_uniform(rng, 0.1, 2))
    loudness = lfilter([1 - kept], [1, -kept], total_power(spectra)) + log_uniform(rng, 0.003, 0.3)
    return (loudness[:, None] ** -rng.uniform(0.3, 1)).astype(np.float32)
