"""Chooses which of a stream's channels to believe."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ullage.hearing.model import AIR_COLUMN, Model, Output
from ullage.hearing.spectrogram import BINS_HZ, Floats32

# Microphones in one room hear about the same power in each of these wide bands. A channel of junk does not.
_EDGES_HZ = np.array([150, 600, 1_500, 3_500, 7_700])
_WIDE_BANDS = ((_EDGES_HZ[:-1] <= BINS_HZ[:, None]) & (BINS_HZ[:, None] < _EDGES_HZ[1:])).astype(np.float32)
_AGREE_WITHIN = 10 ** (9 / 10)
_REJOIN_AFTER_STEPS = 32
# A channel's score is a running mean of how surely it hears a level. Another takes over when it is ahead by a margin.
_SCORE_RATE = 0.3
_SCORE_MARGIN = 0.04


class Channels:
    """Runs the live network over one or more channels.

    While the channels agree, they are averaged in power and heard once, which an inverted channel cannot upset. When
    they differ, as an unused input or a loudspeaker's signal does from a microphone, each is heard apart, and the one
    that hears a pour best is believed. A channel of exact zeros is left out.
    """

    def __init__(self, model: Model, hints: Floats32) -> None:
        self._model = model
        self._hints = hints
        self.restart()

    def restart(self) -> None:
        """Make the network start afresh."""
        self._passes = [self._model.live(self._hints)]
        self._scores = np.zeros(1)
        self._best = 0
        self._has_chosen = False
        self._alive: NDArray[np.intp] | None = None
        self._steps_to_rejoin = 0

    def hear(self, spectra: Floats32) -> tuple[Output, Floats32]:
        """Hear one step's (channels, bins) spectra, and give the network's output and its memory."""
        if len(spectra) == 1:
            return self._hear_together(spectra[0])
        powers = spectra @ _WIDE_BANDS
        self._alive = alive = np.flatnonzero(powers[:, 0])
        if len(alive) > 1 and (powers[alive].max(axis=0) > _AGREE_WITHIN * powers[alive].min(axis=0)).any():
            self._steps_to_rejoin = _REJOIN_AFTER_STEPS
        if self._steps_to_rejoin and len(alive):
            self._steps_to_rejoin -= 1
            return self._hear_apart(spectra, alive)
        return self._hear_together(spectra.sum(axis=0) / max(len(alive), 1))

    def depends_on(self, marked: NDArray[np.bool_]) -> bool:
        """Tell whether what is heard depends on the channels that are `marked`, as having a fault."""
        if self._alive is None:
            return bool(marked.all())
        if len(self._passes) == 1:
            return bool(marked.any())
        if self._has_chosen:
            return bool(marked[self._best])
        return bool(marked[self._alive].all())

    def _hear_together(self, spectrum: Floats32) -> tuple[Output, Floats32]:
        self._passes = [self._passes[self._best]]
        self._best = 0
        return self._passes[0].step(spectrum)

    def _hear_apart(self, spectra: Floats32, alive: NDArray[np.intp]) -> tuple[Output, Floats32]:
        if len(self._passes) == 1:
            self._passes = [self._passes[0].copy() for _ in spectra]
            self._scores = np.zeros(len(spectra))
        heard = {}
        for channel in alive.tolist():
            output, memory = self._passes[channel].step(spectra[channel])
            self._scores[channel] += _SCORE_RATE * (_sureness(output) - self._scores[channel])
            heard[channel] = output, memory
        leader = int(alive[self._scores[alive].argmax()])
        if self._best not in heard or self._scores[leader] > self._scores[self._best] + _SCORE_MARGIN:
            self._best = leader
        self._has_chosen |= bool(self._scores[self._best] > _SCORE_MARGIN)
        return heard[self._best]


def _sureness(output: Output) -> float:
    """Score an output from 0 to 1: high for a likely pour with a narrow range."""
    low_mm, middle_mm, high_mm = output.estimate[AIR_COLUMN].tolist()
    return output.pouring / (1 + (high_mm - low_mm) / (50 + middle_mm))
