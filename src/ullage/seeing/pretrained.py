"""Other people's models, loaded by name from the Hugging Face Hub or its cache."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers.utils import logging

from ullage.errors import ModelError

# The mean and the spread of red, green and blue that a family of models expects.
IMAGENET = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]) * 255
CLIP = torch.tensor([[0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]]) * 255


class _Linear(nn.Linear):
    """PyTorch gives float32 products to MKL, which on AMD's processors takes up to four times as long as oneDNN."""

    def forward(self, input: Tensor) -> Tensor:
        if input.dtype != torch.float32 or not input.is_cpu or input.requires_grad:
            return super().forward(input)
        return super().forward(input.to_mkldnn()).to_dense()


def pretrained(architecture: str, name: str, **options: Any) -> Any:
    """The model `name`, as the class `architecture` of transformers. The Hub draws a progress bar as it downloads."""
    with loading(name):
        model = getattr(transformers, architecture).from_pretrained(name, use_safetensors=True, **options)
    for module in model.modules() if torch.backends.mkldnn.is_available() else ():
        if type(module) is nn.Linear:
            module.__class__ = _Linear
    return model.eval().requires_grad_(False)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keeps the download's progress bar, hushes the notes on unused weights, and explains a failure."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars:
        logging.disable_progress_bar()
        enable_progress_bars()
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"cannot load the pretrained model {name}, which is downloaded on first use. Connect to the network "
            f"and try again, or run `hf download {name}` on a machine that has one and copy its Hugging Face "
            f"cache here. The cause: {str(error).strip().splitlines()[0]}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def normalised(pictures: Sequence[NDArray[np.uint8]], usual: Tensor = IMAGENET) -> Tensor:
    """RGB pictures of one size as a network's (n, 3, height, width) input."""
    return ((torch.from_numpy(np.stack(pictures)).float() - usual[0]) / usual[1]).permute(0, 3, 1, 2)
