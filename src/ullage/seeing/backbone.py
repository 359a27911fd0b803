"""DINOv2 (Oquab et al., 2023), which turns a crop into patch features, and our low-rank changes to its weights."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ullage.seeing.pretrained import pretrained

BACKBONE = "facebook/dinov2-small"
_WIDTH, _DEPTH, _LAYERS = 384, 12, (3, 7, 12)
FEATURES = len(_LAYERS) * _WIDTH
# The (outputs, inputs) of each layer's matrices: query, key, value and output, then its two of the MLP.
_MATRICES = (*[(_WIDTH, _WIDTH)] * 4, (4 * _WIDTH, _WIDTH), (_WIDTH, 4 * _WIDTH)) * _DEPTH
_RANK = 16


def load_backbone() -> Any:
    return pretrained("Dinov2Model", BACKBONE, attn_implementation="eager")


def features(backbone: Any, pixels: Tensor) -> Tensor:
    """(n, tokens, FEATURES): an early, a middle and the last layer, for the class token and then each patch."""
    states = backbone(pixels.to(backbone.device, backbone.dtype), output_hidden_states=True).hidden_states
    return torch.cat([functional.layer_norm(states[layer].float(), (_WIDTH,)) for layer in _LAYERS], -1)


class Adapters(nn.Module):
    """Each matrix of the backbone gains `up @ down` (LoRA: Hu et al., 2021). New adapters change nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.downs = nn.ParameterList(torch.randn(_RANK, inputs) * inputs**-0.5 for _, inputs in _MATRICES)
        self.ups = nn.ParameterList(torch.zeros(outputs, _RANK) for outputs, _ in _MATRICES)

    def merge_into(self, backbone: Any) -> None:
        """For reading: the backbone then costs no more than it did."""
        with torch.no_grad():
            for linear, up, down in self._paired(backbone):
                linear.weight = nn.Parameter(torch.addmm(linear.weight, up, down), requires_grad=False)

    def attach_to(self, backbone: Any) -> None:
        """For training: kept apart, the large matrices need no gradients."""
        for linear, up, down in self._paired(backbone):
            linear.register_forward_hook(partial(_adapted, up, down))

    def _paired(self, backbone: Any) -> list[tuple[nn.Linear, Tensor, Tensor]]:
        linears = [module for module in backbone.modules() if isinstance(module, nn.Linear)]
        return list(zip(linears, self.ups, self.downs, strict=True))


def _adapted(up: Tensor, down: Tensor, _: nn.Module, given: tuple[Tensor], output: Tensor) -> Tensor:
    narrow = given[0].flatten(0, 1) @ down.T.to(output.dtype)
    return torch.addmm(output.flatten(0, 1), narrow, up.T.to(output.dtype)).view_as(output)
