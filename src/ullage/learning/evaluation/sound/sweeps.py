"""The two sweeps of PouringNet's paper, as cases: the microphone's position, and the liquid's starting height.

Both replay real pours. Every position shares one room and one motor for a recording, so that only the position differs.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.signal import fftconvolve, resample_poly

from ullage.learning.evaluation.sound import interference
from ullage.learning.evaluation.sound.cases import Setup
from ullage.learning.evaluation.sound.trials import Trial
from ullage.simulation.sound.acoustics import random_path
from ullage.simulation.sound.splash import SAMPLE_RATE

_STARTING_HEIGHTS_MM = (10, 20, 30, 40)
_DISTANCES_M = (0.125, 0.25, 0.5, 1.0)
# How far a motor is under the pour, for a microphone 1 m from the cup. A nearer microphone hears the pour louder.
_MOTOR_UNDER_DB = {"far": 12.0, "near": 2.0}


def _setup(whole: Trial) -> Setup:
    return Setup(whole, {}, np.random.default_rng(zlib.crc32(whole.source.name.encode())))


def _from_height(height_mm: float, whole: Trial) -> list[Trial]:
    """Cut the pour where the liquid first stands `height_mm` high."""
    reached = whole.truth_mm <= whole.source.pour.clip.container.height_mm - height_mm
    return [_setup(whole).started(float(whole.time_s[reached.argmax()]))] if reached.any() else []


def _at_position(distance_m: float, motor_under_db: float, whole: Trial) -> list[Trial]:
    """Pass the pour through a simulated room and microphone, and add a simulated motor that is already running."""
    setup = _setup(whole)
    trial = setup.started()
    path = resample_poly(random_path(setup.rng, distance_m), trial.sample_rate, SAMPLE_RATE)
    heard = fftconvolve(trial.samples, path[:, None], axes=0)[: len(trial.samples)]
    moved = replace(trial, samples=(heard * trial.samples.std() / heard.std()).astype(np.float32))
    motor = interference.motor(len(heard), trial.sample_rate, setup.rng)
    return [moved.plus(motor, setup.loudness(motor_under_db - 20 * np.log10(distance_m)))]


# By the name of its row, what makes a case's trials from an untouched recording.
SWEEPS: dict[str, Callable[[Trial], list[Trial]]] = {
    **{f"Cut to start at {mm} mm of liquid": partial(_from_height, mm) for mm in _STARTING_HEIGHTS_MM},
    **{
        f"Simulated microphone at {distance_m:g} m, {place} motor": partial(
            _at_position, distance_m, under_db
        )
        for place, under_db in _MOTOR_UNDER_DB.items()
        for distance_m in _DISTANCES_M
    },
}
