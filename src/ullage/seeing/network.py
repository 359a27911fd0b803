"""The reader's network: a small head that locates a container's parts on the backbone's patch features."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from ullage.errors import ModelError
from ullage.geometry.shapes import kinds
from ullage.seeing.backbone import FEATURES, Adapters
from ullage.seeing.window import CROP_PX

SHIPPED = Path(__file__).with_name("reader.safetensors")
MASKS = ("section", "outline", "mouth", "surface")
ROWS = ("base", "rim", "level")
FLAGS = ("container", "opaque", "shows", "covered", "upright", "empty")
# The log of nearness, the log of stretch, and the roundness of base and rim (see Section), over their usual sizes.
VIEW_UNITS = (0.08, 0.15, 0.2, 0.2)
# Standardised features are clipped here, so that training can keep them in one byte each.
FEATURE_LIMIT = 5.0
_FORMAT = 2
_COLUMNS, _ROWS = CROP_PX[0] // 14, CROP_PX[1] // 14
TOKENS = 1 + _COLUMNS * _ROWS
_WIDTH = 128


class Outputs(NamedTuple):
    """Logits, but for `view`. `masks` is (n, MASKS, rows, columns) and `rows` is (n, ROWS, rows) on the grid."""

    masks: Tensor
    rows: Tensor
    kinds: Tensor
    flags: Tensor
    view: Tensor


class Head(nn.Module):
    """Convolutions follow edges from patch to patch; attention relates rim, surface and base across the crop."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))
        self.patches, self.whole = nn.Linear(FEATURES, _WIDTH), nn.Linear(FEATURES, _WIDTH)
        self.places = nn.Parameter(0.1 * torch.randn(TOKENS, _WIDTH))
        self.aspect = nn.Linear(1, _WIDTH)
        self.blocks = nn.Sequential(_Local(), _Global(), _Local(), _Global(), _Local(), nn.LayerNorm(_WIDTH))
        self.maps = nn.Linear(_WIDTH, 16 * (len(MASKS) + len(ROWS)))
        self.facts = nn.Sequential(
            nn.Linear(2 * _WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, len(kinds()) + len(FLAGS) + 4)
        )

    def standardised(self, raw: Tensor) -> Tensor:
        return ((raw - self.mean) / self.spread).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)

    def forward(self, standardised: Tensor, log_aspect: Tensor) -> Outputs:
        tokens = torch.cat([self.whole(standardised[:, :1]), self.patches(standardised)[:, 1:]], 1)
        tokens = self.blocks(tokens + (self.places + self.aspect(log_aspect[:, None, None])).to(tokens.dtype))
        maps = functional.pixel_shuffle(_as_grid(self.maps(tokens)).float(), 4)
        facts = self.facts(torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)).float()
        kind, flags, view = facts.split([len(kinds()), len(FLAGS), 4], 1)
        return Outputs(2 * maps[:, : len(MASKS)], 4 * maps[:, len(MASKS) :].mean(3), kind, flags, view)


class ReaderNetwork(nn.Module):
    """All that we train of the reader, and all that its file holds."""

    def __init__(self) -> None:
        super().__init__()
        self.head, self.adapters = Head(), Adapters()

    def save(self, path: Path) -> None:
        weights = {name: value.half().contiguous() for name, value in self.state_dict().items()}
        path.write_bytes(safetensors.torch.save(weights, _metadata(_FORMAT)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> ReaderNetwork:
        # New layers draw their first weights, which must not move the caller's seeded generator.
        with torch.random.fork_rng(devices=()):
            network = cls()
        try:
            with safetensors.safe_open(path, "pt") as file:
                if file.metadata() not in (_metadata(1), _metadata(_FORMAT)):
                    raise ModelError(
                        f"{path}: not a photo reader of format 1 to {_FORMAT}, which this release reads"
                    )
                # Format 1 is a head alone, for the unchanged backbone.
                part = network.head if file.metadata() == _metadata(1) else network
                part.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (OSError, RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(f"{path}: cannot read it as a photo reader's weights: {error}") from None
        return network.eval()


def _metadata(version: int) -> dict[str, str]:
    return {"format": f"ullage-reader-{version}", "kinds": json.dumps(kinds())}


class _Local(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.mix = nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.conv = nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1)

    def forward(self, tokens: Tensor) -> Tensor:
        patches = functional.gelu(self.conv(_as_grid(self.norm(tokens)))).flatten(2).transpose(1, 2)
        return tokens + functional.pad(self.mix(patches), (0, 0, 1, 0))


class _Global(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.split, self.mix = (
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 3 * _WIDTH),
            nn.Linear(_WIDTH, _WIDTH),
        )
        self.think = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.GELU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.split(self.norm(tokens)).unflatten(2, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        # Written out, since on a CPU the fused kernel trains at half the speed on so few tokens.
        heard = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(3) @ value
        tokens = tokens + self.mix(heard.transpose(1, 2).flatten(2))
        return tokens + self.think(tokens)


def _as_grid(tokens: Tensor) -> Tensor:
    return tokens[:, 1:].unflatten(1, (_ROWS, _COLUMNS)).permute(0, 3, 1, 2)
