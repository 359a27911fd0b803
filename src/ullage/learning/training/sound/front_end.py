"""The network's first stage, which has nothing to learn: from a step's spectrum to pictures that ignore the gain."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

from ullage.hearing.spectrogram import BAND_WEIGHTS, BANDS_HZ, BINS_HZ, STEP_S, band_weights

BANDS = len(BANDS_HZ)
# A tone takes this long to count as steady. It is short, since a pump starts with the flow and a motor wavers.
_STEADY_S = 0.22
_USUAL_S = 2.5
# A band can reach this far for a quiet bin: from a harmonic of a 120 Hz hum to the gap beside it.
_REACH_HZ = 80.0
_SILENT = 1e-22


class FrontEnd(nn.Module):
    """Gathers a spectrum's bins into bands, and gives three views of each set of bands.

    The first set is a plain average. The second weighs each bin by how quiet it has lately been, so it hears the pour
    between the harmonics of a hum. The bands alone are too coarse for the network to do that afterwards.
    """

    def __init__(self, *, hears_through_hum: bool) -> None:
        super().__init__()
        self._hears_through_hum = hears_through_hum
        self.band_weights = nn.Buffer(torch.from_numpy(BAND_WEIGHTS), persistent=False)
        reaching = 0.8 * BAND_WEIGHTS + 0.2 * band_weights(_REACH_HZ)
        self.reaching_weights = nn.Buffer(torch.from_numpy(reaching), persistent=False)
        sets = 2 if hears_through_hum else 1
        self.views = 3 * sets
        self.state_shapes = [(sets, 1, 2 * BANDS + 1), (1, 1, len(BINS_HZ))][:sets]

    def forward(self, spectrum: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Turn a (batch, 1, steps, bins) spectrum into (batch, views, steps, bands) maps, and give the next state."""
        power = spectrum @ self.band_weights
        if not self._hears_through_hum:
            views, sums = _views(power, state[0])
            return views, [sums]
        spectrum = spectrum + (1e-9 * spectrum.amax(-1, keepdim=True) + _SILENT)
        recent = _running_mean(spectrum, state[1], _STEADY_S)
        quietness = (recent.mean(-1, keepdim=True) / recent) ** 2.0
        weighted, weights = (torch.cat([spectrum * quietness, quietness], 1) @ self.reaching_weights).split(
            1, 1
        )
        views, sums = _views(torch.cat([power, weighted / weights], 1), state[0])
        return views, [sums, _last_step(recent)]


def _views(power: Tensor, last_sums: Tensor) -> tuple[Tensor, Tensor]:
    """Give the spectrum's shape, its shape against the usual one, and its power against the usual power.

    The last two ignore the colour of the room and the microphone, as well as the gain.
    """
    power = power + (1e-7 * power.amax(-1, keepdim=True) + _SILENT)
    log_power = power.log()
    loudness = log_power.mean(-1, keepdim=True)
    shape = log_power - loudness
    # Louder steps weigh more, so that the silence before a pour does not set what counts as usual.
    weight = (loudness / 3).exp()
    sums = _running_mean(torch.cat([power, weight * shape, weight], -1), last_sums, _USUAL_S)
    usual_power, weighted_shape, weights = sums.split([BANDS, BANDS, 1], -1)
    views = [
        shape / 2,
        (shape - weighted_shape / weights) / 1.2,
        (log_power - usual_power.log()).clamp(min=-10) / 3,
    ]
    return torch.cat(views, 1), _last_step(sums)


def _running_mean(values: Tensor, last: Tensor, memory_s: float) -> Tensor:
    """Smooth (..., steps, n) values exponentially in time, going on from the (..., 1, n) mean `last`."""
    kept = math.exp(-STEP_S / memory_s)
    if values.shape[-2] == 1:
        return (1 - kept) * values + kept * last
    means = torch.empty_like(values)
    for value, mean in zip(values.split(1, -2), means.split(1, -2), strict=True):
        last = torch.lerp(value, last, kept, out=mean)
    return means


def _last_step(values: Tensor) -> Tensor:
    return values if values.shape[-2] == 1 else values[..., -1:, :]
