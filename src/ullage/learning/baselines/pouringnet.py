"""PouringNet (Liang et al., 2019): the networks AudioLSTM, AudioGRU and AudioFC, their loss and their live loop."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ullage.geometry.container import Floats
from ullage.hearing.spectrogram import STEP_S, Floats32, Stft, step_spectra
from ullage.learning.baselines.pouringnet_versions import VERSIONS, Version
from ullage.learning.baselines.record import WEIGHTS
from ullage.learning.fitting import Batch

SAMPLE_RATE = 16_000
WINDOW_S, HOP_S, BINS = 0.032, 0.016, 257
CROP_FRAMES = 251
MONOTONICITY = 0.01
_FEATURES = 256
_TYPICAL_CM = 6.0
# Where the processor has instructions for bfloat16, these networks run twice as fast in it.
BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def spectrogram(samples: Floats32) -> Floats32:
    """Give the (frames, 257) log power of (n, channels) samples at 16 kHz. Frame k is centred on k · `HOP_S`."""
    padded = np.pad(samples, ((0, round(HOP_S * SAMPLE_RATE)), (0, 0)))
    return np.log(Stft(SAMPLE_RATE, window_s=WINDOW_S, bins=BINS).feed(padded) + np.float32(1e-13))


class PouringNet(nn.Module):
    """The paper's network: an `encoder`, which is "lstm", "gru" or "fc", and a two-layer predictor."""

    def __init__(self, encoder: str) -> None:
        super().__init__()
        recurrent = {"lstm": nn.LSTM, "gru": nn.GRU, "fc": None}[encoder]
        self.encoder: nn.Module = (
            recurrent(BINS, _FEATURES, batch_first=True)
            if recurrent
            else nn.Sequential(nn.Linear(BINS, _FEATURES), nn.ReLU())
        )
        self.hidden = nn.Sequential(nn.Linear(_FEATURES, _FEATURES), nn.ReLU())
        self.output = nn.Linear(_FEATURES, 1)
        nn.init.constant_(self.output.bias, _TYPICAL_CM)
        self.mean, self.spread = nn.Buffer(torch.zeros(BINS)), nn.Buffer(torch.ones(BINS))

    def standardise_to(self, frames: Tensor) -> PouringNet:
        """Take each input's mean and spread from some (n, 257) training frames, and give the network."""
        self.mean.copy_(frames.mean(0))
        self.spread.copy_(frames.std(0) + 1e-3)
        return self

    def forward(self, frames: Tensor) -> Tensor:
        """Map (crops, frames, 257) log power to (crops, frames) air columns in centimetres."""
        features = self.encoder((frames - self.mean) / self.spread)
        hidden = self.hidden(features[0] if isinstance(features, tuple) else features)
        # bfloat16 would round a level to half a millimetre.
        with torch.autocast(frames.device.type, enabled=False):
            return self.output(hidden.float())[..., 0]

    @staticmethod
    def frames(samples: Floats32) -> Tensor:
        """Give the network's (frames, 257) input for (n, channels) samples at 16 kHz."""
        return torch.from_numpy(spectrogram(samples))

    @torch.no_grad()
    def live_mm(self, frames: Tensor, time_s: Floats) -> Floats:
        """Give the air column at each of `time_s` as the paper's loop does, by a fresh run over the last 4 s."""
        last = np.clip((time_s / HOP_S).astype(int) - 1, 0, len(frames) - 1)
        firsts, which = np.unique(np.maximum(last + 1 - CROP_FRAMES, 0), return_inverse=True)
        with torch.autocast("cpu", enabled=BFLOAT16):
            answers = self(torch.stack([frames[first : first + CROP_FRAMES] for first in firsts])).numpy()
        return 10 * answers[which, last - firsts[which]].astype(float)


class AugmentedPouringNet(PouringNet):
    """The same network on the listener's spectra, which is what our augmentation works on: a frame each 64 ms.

    It trains on sequences of up to 25 s, so it keeps its state through a recording.
    """

    @staticmethod
    def frames(samples: Floats32) -> Tensor:
        """Give the (steps, 257) frames of (n, channels) samples at 16 kHz."""
        return frames_of_spectra(torch.from_numpy(step_spectra(samples, SAMPLE_RATE)))

    @torch.no_grad()
    def live_mm(self, frames: Tensor, time_s: Floats) -> Floats:
        """Give the air column at each of `time_s`, from all the frames that have ended by then."""
        last = np.clip((time_s / STEP_S + 1e-3).astype(int) - 1, 0, len(frames) - 1)
        return 10 * self(frames[None])[0].numpy()[last].astype(float)


def frames_of_spectra(spectra: Tensor) -> Tensor:
    """Turn (..., 512) spectra into the log power in 256 of the paper's bins less its mean, and that mean.

    Our augmentation varies the gain by 60 dB, which then moves one input and not all.
    """
    log_power = (spectra[..., ::2] + spectra[..., 1::2] + 1e-8 * spectra.amax(-1, keepdim=True) + 1e-22).log()
    loudness = log_power.mean(-1, keepdim=True)
    return torch.cat([log_power - loudness, loudness], -1)


def paper_loss(network: nn.Module, batch: Batch, monotonicity: float = MONOTONICITY) -> Tensor:
    """Give the mean squared error, plus `monotonicity` times each crop's summed growth of the air column.

    Both count only the frames whose `air_column_cm` is known.
    """
    predicted = network(batch["frames"])
    known = batch["air_column_cm"].isfinite()
    squared = (predicted - batch["air_column_cm"].nan_to_num()) ** 2 * known
    growth = predicted.diff().relu() * (known[..., 1:] & known[..., :-1])
    return squared.sum() / known.sum().clamp(min=1) + monotonicity * growth.sum(-1).mean()


def network_class(version: Version) -> type[PouringNet]:
    """Give the class of a version's network."""
    return AugmentedPouringNet if version.data == "augmented" else PouringNet


def load_pouringnet(folder: Path) -> PouringNet:
    """Load the best network that training has left in `folder`, whose name is one of `VERSIONS`."""
    version = VERSIONS[folder.name]
    network = network_class(version)(version.encoder)
    network.load_state_dict(torch.load(folder / WEIGHTS, weights_only=True))
    return network.eval()
