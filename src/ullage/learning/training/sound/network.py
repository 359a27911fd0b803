"""Our listener: causal convolutions find the resonance, an LSTM follows it, and a second one looks back."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ullage.hearing.model import EVENTS, QUANTITIES, SIZE_HINTS
from ullage.learning.training.sound.front_end import BANDS, FrontEnd

CLASSES = 64
# Each quantity is a distribution over classes that are even in log(value + offset): (lowest, highest, offset).
_SCALES = {
    "air_column_mm": (-3, 400, 25),
    "rise_mm_per_s": (0, 150, 1),
    "mouth_mm": (12, 220, 0),
    "risen_mm": (0, 400, 8),
    "poured_ml": (0, 3_000, 8),
    "room_ml": (-3, 3_000, 20),
}
_FEATURES = 192
_MEMORY = 256
_BACKWARD_MEMORY = 128


class CausalConvolution(nn.Module):
    """A convolution over time and frequency, whose state is the earlier steps that it still needs."""

    def __init__(
        self, inputs: int, outputs: int, bands: int, kernel: tuple[int, int], gap: int, stride: int
    ) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, kernel, (1, stride), (0, kernel[1] // 2), (gap, 1))
        nn.init.kaiming_normal_(self.convolution.weight, nonlinearity="relu")
        self.state_shape = (inputs, (kernel[0] - 1) * gap, bands)

    def forward(self, maps: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Convolve (batch, channels, steps, bands) maps, and give the next state."""
        if self.training:  # A CPU convolves a batch fastest with the channels last in memory.
            maps = maps.contiguous(memory_format=torch.channels_last)
            state = state.to(maps.dtype, memory_format=torch.channels_last)
        history = torch.cat([state, maps], 2)
        return self.convolution(history).relu_(), history[:, :, maps.shape[2] :]


class Head(nn.Module):
    """Turns features into the probabilities of events, and a distribution for each quantity."""

    def __init__(self, inputs: int, events: int, quantities: int) -> None:
        super().__init__()
        self._events = events
        self.hidden = nn.Linear(inputs, 192)
        self.output = nn.Linear(192, events + quantities * CLASSES)
        self.edges = nn.Buffer(
            torch.stack([_edges(name) for name in QUANTITIES[:quantities]]), persistent=False
        )
        self.points = nn.Buffer(torch.tensor([[0.05], [0.5], [0.95]]), persistent=False)
        # Calibration stretches each range about its median.
        self.widening = nn.Buffer(torch.ones(quantities, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Give the (..., events) logits of events, and the (..., quantities, classes) logits of quantities."""
        logits = self.output(self.hidden(features).relu()).float()
        events, quantities = logits.split([self._events, logits.shape[-1] - self._events], -1)
        return events, quantities.unflatten(-1, (-1, CLASSES))

    def answer(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Give each event's probability, and each quantity's 5 %, 50 % and 95 % points."""
        events, logits = self(features)
        probabilities = logits.softmax(-1)[..., None, :]
        # The share of each class that lies below each point.
        below = ((self.points - probabilities.cumsum(-1)) / (probabilities + 1e-9) + 1).clamp(0, 1)
        widths = self.edges[:, None, 1:] - self.edges[:, None, :-1]
        values = self.edges[:, :1] + (below * widths).sum(-1)
        median = values[..., 1:2]
        return events.sigmoid(), (median + self.widening * (values - median)).clamp(min=0)


class ListenerNetwork(nn.Module):
    """The listener's network.

    `design` is 2, or 1 for the weights of a model file of format 1. That design does not hear through a hum, and
    tells neither a diversion nor the room.

    Attributes:
        dropout: The share of the convolutions' features that training drops.
    """

    def __init__(self, design: int = 2) -> None:
        super().__init__()
        self.design = design
        self.dropout = 0.0
        events, quantities = (1, 5) if design == 1 else (len(EVENTS), len(QUANTITIES))
        self.front_end = FrontEnd(hears_through_hum=design > 1)
        layers = [
            CausalConvolution(self.front_end.views, 16, BANDS, kernel=(2, 5), gap=1, stride=2),
            CausalConvolution(16, 16, BANDS // 2, kernel=(3, 3), gap=1, stride=1),
            CausalConvolution(16, 32, BANDS // 2, kernel=(3, 3), gap=2, stride=2),
            CausalConvolution(32, 32, BANDS // 4, kernel=(3, 3), gap=5, stride=1),
        ]
        self.convolutions = nn.ModuleList(layers)
        # The same weights score every band as the fundamental, so what is learnt of one cup holds for any size.
        self.ridge = nn.Linear(32, 4)
        self.ridge_prior = nn.Parameter(torch.zeros(BANDS))
        self.from_maps = nn.Linear(32 * BANDS // 4, _FEATURES)
        self.from_ridge = nn.Linear(BANDS + 2 + SIZE_HINTS, _FEATURES)
        self.norm = nn.LayerNorm(_FEATURES)
        self.forwards = _lstm(_FEATURES, _MEMORY)
        self.live_head = Head(_FEATURES + _MEMORY, events, quantities)
        self.backwards = _lstm(_FEATURES + _MEMORY, _BACKWARD_MEMORY)
        self.hindsight_head = Head(_MEMORY + _BACKWARD_MEMORY, events, quantities)
        self._state_shapes = [*self.front_end.state_shapes, *(layer.state_shape for layer in layers)]

    def live_start(self, batch: int) -> list[Tensor]:
        """Make the state of `live` at the start of a stream."""
        zeros = self.ridge_prior.new_zeros
        maps = [zeros(batch, *shape) for shape in self._state_shapes]
        return [*maps, zeros(1, batch, _MEMORY), zeros(1, batch, _MEMORY)]

    def hindsight_start(self, batch: int) -> list[Tensor]:
        """Make the state of `hindsight` at the end of a recording."""
        return [self.ridge_prior.new_zeros(1, batch, _BACKWARD_MEMORY) for _ in range(2)]

    def live(
        self, spectrum: Tensor, hints: Tensor, state: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Hear a (batch, steps, bins) spectrum, given (batch, n) hints of the container.

        Returns:
            Each step's memory, which is the input of `live_head`; its logits of which band is the fundamental; and
            the next state.
        """
        state = state or self.live_start(len(spectrum))
        front_parts = len(self.front_end.state_shapes)
        # Running means of power need more digits than mixed-precision training has.
        with torch.autocast(spectrum.device.type, enabled=False):
            maps, next_state = self.front_end(spectrum[:, None], state[:front_parts])
        for layer, history in zip(self.convolutions, state[front_parts:-2], strict=True):
            convolved, history = layer(maps, history)
            maps = maps + convolved if maps.shape == convolved.shape else convolved
            next_state.append(history)
        maps = maps.permute(0, 2, 3, 1)

        ridge = self.ridge(maps).flatten(2) + self.ridge_prior
        by_pitch = maps.flatten(2)
        if self.training:
            # Unlike the ridge, these features could tell a container by heart. Each sequence loses some of them.
            by_pitch = by_pitch * functional.dropout(torch.ones_like(by_pitch[:, :1]), self.dropout)
        features = self.from_maps(by_pitch) / 4 + self.from_ridge(_ridge_features(ridge, hints))
        features = functional.silu(self.norm(features.float()))
        followed, (hidden, cell) = self.forwards(features, (state[-2], state[-1]))
        return torch.cat([features, followed], -1), ridge, [*next_state, hidden, cell]

    def hindsight(self, memory: Tensor, state: list[Tensor] | None = None) -> tuple[Tensor, list[Tensor]]:
        """Go back over the memories of `live`. Give the input of `hindsight_head`, and the state before them."""
        hidden, cell = state or self.hindsight_start(len(memory))
        later, (hidden, cell) = self.backwards(memory.flip(1), (hidden, cell))
        return torch.cat([memory[..., _FEATURES:], later.flip(1)], -1), [hidden, cell]


def _ridge_features(ridge: Tensor, hints: Tensor) -> Tensor:
    """Join each band's probability of being the fundamental, the level that this implies, and the size hints."""
    probabilities = ridge.softmax(-1)
    sizes, levels_mm = hints[:, None].split([SIZE_HINTS, BANDS], -1)
    levels = (levels_mm / 25).log1p() - 1.2
    level = (probabilities * levels).sum(-1, keepdim=True)
    variance = (probabilities * (levels - level).square()).sum(-1, keepdim=True)
    spread = (variance + 1e-4).log() / 4
    # The factors bring each part to about unit size.
    return torch.cat([8 * probabilities, 4 * level, spread, 2 * sizes.expand(-1, ridge.shape[1], -1)], -1)


def _lstm(inputs: int, size: int) -> nn.LSTM:
    lstm = nn.LSTM(inputs, size, batch_first=True)
    with torch.no_grad():  # Forget gates start open, over a spread of time scales.
        lstm.get_parameter("bias_hh_l0").view(4, -1)[1] = torch.linspace(0, 4, size)
    return lstm


def _edges(quantity: str) -> Tensor:
    lowest, highest, offset = _SCALES[quantity]
    return torch.linspace(math.log(lowest + offset), math.log(highest + offset), CLASSES + 1).exp() - offset
