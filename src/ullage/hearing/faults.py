"""Finds what makes a stream untrustworthy: dropped buffers, heavy clipping, muting, samples that are not numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ullage.hearing.spectrogram import STEP_S, Floats32
from ullage.reading import Fault

HOLD_S = 0.25
MUTED_AFTER_S = 0.2
# Decoders overshoot a clipped peak. Far above that, the floats are on an integer's scale and not clipped at all.
_CLIPPED_FROM, _CLIPPED_TO = 0.98, 1.4
_CLIPPED_SHARE = 0.05
_LARGEST = 2.0**32


class FaultWatch:
    """Watches the samples of one stream. A fault lasts through the chunk that has it, and for `HOLD_S` after it."""

    def __init__(self, sample_rate: float) -> None:
        self._step = round(STEP_S * sample_rate)
        self._hold = round(HOLD_S * sample_rate)
        self._muted_after = round(MUTED_AFTER_S * sample_rate)
        self._received = 0
        self._channels = 1
        self._last_sound: int | None = None
        self._muted = False
        # Each fault that holds, and each channel that clips, with the sample at which that ends.
        self._faults: dict[Fault, int] = {}
        self._clipping: dict[int, int] = {}
        self._clipped_places: dict[int, NDArray[np.intp]] = defaultdict(lambda: np.empty(0, np.intp))

    def feed(self, samples: Floats32, *, dropped: bool = False) -> Floats32:
        """Check (n, channels) samples, and give them back with those that are not numbers made silent."""
        first = self._received
        self._received += len(samples)
        if self._faults or self._clipping:
            self._faults = {fault: end for fault, end in self._faults.items() if end > self._received}
            self._clipping = {channel: end for channel, end in self._clipping.items() if end > self._received}
        if dropped:
            self._faults["dropped"] = first + self._hold
        if not len(samples):
            return samples
        self._channels = samples.shape[1]
        if not _is_within_scale(samples):
            sizes = np.abs(samples)
            self._find_clipping(sizes, first)
            samples = self._without_invalid(samples, sizes <= _LARGEST, first)
        self._find_muting(samples, first)
        return samples

    def fault(self, matters: Callable[[NDArray[np.bool_]], bool]) -> Fault | None:
        """Give the present fault, if any. `matters` tells whether the clipping of some channels counts."""
        if self._faults:
            return next(reversed(self._faults))
        if self._clipping and matters(np.isin(np.arange(self._channels), list(self._clipping))):
            return "clipping"
        return "muted" if self._muted else None

    def _find_clipping(self, sizes: Floats32, first: int) -> None:
        """Clipping is heavy where enough of a channel's clipped samples fall within one step's length."""
        enough = round(_CLIPPED_SHARE * self._step)
        clipped = (sizes >= _CLIPPED_FROM) & (sizes <= _CLIPPED_TO)
        for channel in np.flatnonzero(clipped.any(axis=0)).tolist():
            places = np.concatenate(
                [self._clipped_places[channel], first + np.flatnonzero(clipped[:, channel])]
            )
            heavy = places[enough:][places[enough:] - places[:-enough] < self._step]
            if len(heavy):
                self._clipping[channel] = int(heavy[-1]) + self._hold
            self._clipped_places[channel] = places[-enough:]

    def _without_invalid(self, samples: Floats32, valid: NDArray[np.bool_], first: int) -> Floats32:
        if valid.all():
            return samples
        self._faults["invalid"] = first + int(np.flatnonzero(~valid.all(axis=1))[-1]) + self._hold
        return np.where(valid, samples, np.float32(0))

    def _find_muting(self, samples: Floats32, first: int) -> None:
        """A real microphone always has some noise, so exact zeros mean that it is muted or denied."""
        since = first if self._last_sound is None else self._last_sound
        # Nearly always, a glance at one sample in each step rules out a long run of zeros.
        has_sound = samples[-1, 0] if len(samples) <= self._step else samples[:: -self._step, 0].all()
        if has_sound and first - since + self._step < self._muted_after:
            self._last_sound = self._received - 1
            self._muted = False
            return
        earlier = [] if self._last_sound is None else [self._last_sound]
        sounding = np.concatenate([earlier, first + np.flatnonzero(samples.any(axis=1)), [self._received]])
        self._last_sound = int(sounding[-2]) if len(sounding) > 1 else None
        self._muted = self._last_sound is None or bool(np.diff(sounding).max() > self._muted_after)


def _is_within_scale(samples: Floats32) -> bool:
    """Tell whether every sample is a number below full scale. For a quiet chunk its energy, which is quicker, tells."""
    return bool(np.vdot(samples, samples) < _CLIPPED_FROM**2 or np.abs(samples).max() < _CLIPPED_FROM)
