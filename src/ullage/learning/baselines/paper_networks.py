"""The networks of See the Glass Half Full (Mottaghi et al., ICCV 2017, section 5)."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from ullage.errors import ModelError
from ullage.files import write_file
from ullage.geometry.classes import POUR_STEPS
from ullage.learning.datasets.coco import CATEGORIES
from ullage.learning.training.photos.pretrained import RESNET, WEIGHTS

CLASSES = {"volume": 10, "content": 6, "comparison": 3, "pouring": 12}
_HIDDEN_UNITS = 100
_STAGES = ("conv1", "bn1", "act1", "maxpool", "layer1", "layer2", "layer3", "layer4", "global_pool")


@dataclass(frozen=True)
class Design:
    """Which network to build. `task` is a key of CLASSES. Without `context` it is the paper's baseline."""

    task: str
    context: bool = True
    size_px: int = 224

    @property
    def name(self) -> str:
        """The name of its file and of its folder of checkpoints."""
        return self.task if self.context else f"{self.task}-no-context"


class Crc(nn.Module):
    """Contextual ResNet for Containers, up to its 512 features."""

    def __init__(self, channels: int, *, context: bool, imagenet: bool) -> None:
        super().__init__()
        self.resnet = timm.create_model("resnet18", num_classes=0)
        if imagenet:
            weights = safetensors.torch.load_file(RESNET.folder() / WEIGHTS)
            self.resnet.load_state_dict(
                {name: value for name, value in weights.items() if not name.startswith("fc.")}
            )
        self.context = context
        _widen(self.resnet.get_submodule("conv1"), channels - 3)
        # Both branches of conv4_1's block take the joined tensor.
        for name in ("layer3.0.conv1", "layer3.0.downsample.0") if context else ():
            _widen(self.resnet.get_submodule(name), len(CATEGORIES))

    def forward(self, pixels: Tensor, context: Tensor) -> Tensor:
        """Return (n, 512) features. `context` is (n, 28, 28) indices of categories, which become 81 binary masks."""
        for name in _STAGES:
            if name == "layer3" and self.context:
                masks = functional.one_hot(context.long(), len(CATEGORIES)).permute(0, 3, 1, 2).float()
                masks = functional.adaptive_max_pool2d(masks, pixels.shape[2:])
                pixels = torch.cat([pixels, masks.to(pixels.dtype)], 1)
            pixels = self.resnet.get_submodule(name)(pixels)
        return pixels


class PaperNetwork(nn.Module):
    """CRC and a classifier; the Siamese pair for comparison; or CRC and an RNN for pouring."""

    def __init__(self, design: Design, *, imagenet: bool = True) -> None:
        super().__init__()
        self.design, pouring = design, design.task == "pouring"
        self.crc = Crc(5 if pouring else 4, context=design.context, imagenet=imagenet)
        self.rnn = nn.RNN(512, _HIDDEN_UNITS, batch_first=True) if pouring else None
        inputs = _HIDDEN_UNITS if pouring else 1_024 if design.task == "comparison" else 512
        self.classify = nn.Linear(inputs, CLASSES[design.task])
        if pouring:
            # The paper puts a ReLU before the softmax. A class that started below zero would never learn.
            nn.init.constant_(self.classify.bias, 3.0)

    def forward(self, pixels: Tensor, context: Tensor) -> Tensor:
        """Return (n, steps, classes) logits for what `paper_tasks.inputs` gives."""
        flat = pixels.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        features = self.crc(flat, context.flatten(0, 1)).reshape(len(pixels), 1, -1)
        if self.rnn is None:
            return self.classify(features).float()
        with torch.autocast(features.device.type, enabled=False):
            return self.classify(self.rnn(features.float().expand(-1, POUR_STEPS, -1))[0]).relu()

    def start_from(self, other: PaperNetwork) -> None:
        """Take over the ResNet of another task's network. An input channel that `other` lacks stays as it is."""
        theirs, ours = other.crc.state_dict(), self.crc.state_dict()
        first = "resnet.conv1.weight"
        theirs[first] = torch.cat([theirs[first], ours[first][:, theirs[first].shape[1] :]], 1)
        self.crc.load_state_dict(theirs)

    def save(self, path: Path) -> None:
        """Write the weights and the design in the safetensors format."""
        weights = {name: value.contiguous() for name, value in self.state_dict().items()}
        write_file(
            path, safetensors.torch.save(weights, {"design": json.dumps(dataclasses.asdict(self.design))})
        )

    @classmethod
    def load(cls, path: Path) -> PaperNetwork:
        """Read a file that `save` wrote."""
        try:
            with safetensors.safe_open(path, "pt") as file:
                network = cls(Design(**json.loads(file.metadata()["design"])), imagenet=False)
            network.load_state_dict(safetensors.torch.load_file(path))
        except (OSError, KeyError, TypeError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(
                f"{path}: not a network that `ullage train-photos paper` wrote: {error}"
            ) from None
        return network.eval()


def _widen(conv: nn.Module, channels: int) -> None:
    """Give a convolution more input channels, drawn from N(0, 0.01²) as in the paper's section 6.1."""
    assert isinstance(conv, nn.Conv2d)
    extra = 0.01 * torch.randn(conv.out_channels, channels, *conv.kernel_size)
    conv.weight = nn.Parameter(torch.cat([conv.weight.detach(), extra], 1))
    conv.in_channels += channels
