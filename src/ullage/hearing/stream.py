"""Runs the live network over a stream of samples. Both `Listener` and `listen` hear through it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ullage.errors import SoundError
from ullage.geometry.container import Container
from ullage.geometry.unmeasured import Unmeasured
from ullage.hearing.channels import Channels
from ullage.hearing.detection import Phase, PourDetector
from ullage.hearing.faults import FaultWatch
from ullage.hearing.model import ModelSource, Output, hints, load_model
from ullage.hearing.samples import as_samples, check_format
from ullage.hearing.spectrogram import BINS_HZ, STEP_S, Floats32, step_stft
from ullage.reading import Fault

# After this long with no pour the network starts afresh, so that an hour's wait is no different from a moment's.
_RESTART_AFTER_STEPS = round(6 / STEP_S)
_SURELY_IDLE_BELOW = 0.1
# A DC offset lands in the lowest bins. No band holds them, but it would raise the floor under the others.
_OFFSET_BINS = 3
_NO_SPECTRA = np.empty((0, 1, len(BINS_HZ)), np.float32)


class Step(NamedTuple):
    """What was heard in one step of the spectrogram.

    Attributes:
        time_s: When the step ends.
        phase: Whether liquid is being poured.
        pouring_s: How long this pour has been heard.
        output: What the network tells.
        spectra: The step's (channels, bins) spectra.
        memory: What hindsight needs of this step.
        restarts: Whether the network starts afresh after this step.
    """

    time_s: float
    phase: Phase
    pouring_s: float
    output: Output
    spectra: Floats32
    memory: Floats32
    restarts: bool

    @property
    def loudness_db(self) -> float:
        """The step's total power, in decibels."""
        return 10 * math.log10(float(self.spectra.sum()) + 1e-30)


class Stream:
    """One stream of sound, with the state of its spectrogram and of the network.

    Attributes:
        model: The model that hears it.
        spectra: The (steps, channels, bins) spectra that the last chunk completed.
    """

    def __init__(
        self, sample_rate: float, container: Container | None, channel: int | None, model: ModelSource
    ) -> None:
        check_format(sample_rate)
        self.model = load_model(model)
        self.spectra = _NO_SPECTRA
        self._sample_rate = sample_rate
        self._channel = channel
        self._watch = FaultWatch(sample_rate)
        self._stft = step_stft(sample_rate)
        self._channels = Channels(self.model, hints(container, sized=not isinstance(container, Unmeasured)))
        self._channel_count = 0
        self._samples = 0
        self._steps = 0
        self.restart()

    @property
    def time_s(self) -> float:
        """The length of the stream so far."""
        return self._samples / self._sample_rate

    @property
    def phase(self) -> Phase:
        """Whether liquid was being poured in the last step."""
        return self._detector.phase

    @property
    def fault(self) -> Fault | None:
        """What is wrong with the sound now, if anything."""
        return self._watch.fault(self._channels.depends_on)

    def restart(self) -> None:
        """Forget every pour so far. The clock goes on."""
        self._channels.restart()
        self._detector = PourDetector()
        self._idle_steps = 0

    def feed(self, chunk: ArrayLike, *, dropped: bool = False, expects_pour: bool = False) -> list[Step]:
        """Hear `chunk`, and give the steps that it completes. A pour that is expected needs less evidence."""
        samples = as_samples(chunk, self._channel)
        if len(samples):
            if self._channel_count not in (0, samples.shape[1]):
                raise SoundError(
                    f"a stream of {self._channel_count} channels cannot go on with {samples.shape[1]}"
                )
            self._channel_count = samples.shape[1]
        samples = self._watch.feed(samples, dropped=dropped or getattr(chunk, "dropped", False))
        self._samples += len(samples)
        self.spectra = self._stft.feed_channels(samples) if len(samples) else _NO_SPECTRA
        if not len(self.spectra):
            return []
        self.spectra[..., :_OFFSET_BINS] = 0
        return [self._step(spectra, expects_pour) for spectra in self.spectra]

    def _step(self, spectra: Floats32, expects_pour: bool) -> Step:
        self._steps += 1
        output, memory = self._channels.hear(spectra)
        phase = self._detector.update(output, expected=expects_pour)
        self._idle_steps = 0 if phase is Phase.POURING else self._idle_steps + 1
        restarts = self._idle_steps >= _RESTART_AFTER_STEPS and output.pouring < _SURELY_IDLE_BELOW
        if restarts:
            self.restart()
        return Step(self._steps * STEP_S, phase, self._detector.pouring_s, output, spectra, memory, restarts)
