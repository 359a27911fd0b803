"""Writes a trained network as a model file, and reads one back to train it further."""

from __future__ import annotations

import json
import logging
import warnings
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from ullage.errors import ModelError
from ullage.files import replacing
from ullage.hearing.model import FORMAT, hints, read_model_file
from ullage.hearing.spectrogram import BINS_HZ
from ullage.learning.training.sound.network import ListenerNetwork
from ullage.learning.training.sound.quantising import quantised

# Tensors with more values than this are stored in half precision, and widened again as the graph loads.
_HALVED_ABOVE = 10_000


class _LiveStep(nn.Module):
    def __init__(self, network: ListenerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, spectrum: Tensor, hints: Tensor, state: list[Tensor]) -> tuple[Tensor, ...]:
        memory, _, state = self.network.live(spectrum.view(1, 1, -1), hints[None], state)
        return *self.network.live_head.answer(memory.flatten()), memory, *state


class _HindsightStep(nn.Module):
    def __init__(self, network: ListenerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, memory: Tensor, state: list[Tensor]) -> tuple[Tensor, ...]:
        features, state = self.network.hindsight(memory, state)
        return *self.network.hindsight_head.answer(features.flatten()), *state


def save_model(network: ListenerNetwork, path: Path, about: dict[str, object]) -> None:
    """Write `network` as a model file. `about` records how it was made."""
    network.eval()
    sound = {"spectrum": torch.ones(len(BINS_HZ)), "hints": torch.from_numpy(hints(None))}
    memory = network.live(sound["spectrum"].view(1, 1, -1), sound["hints"][None])[0].detach()
    graphs = {
        "live": _export(_LiveStep(network), sound, network.live_start(1), ["memory"]),
        "hindsight": _export(_HindsightStep(network), {"memory": memory}, network.hindsight_start(1), []),
    }
    stored = {tensor.name for graph in graphs.values() for tensor in graph.graph.initializer}
    weights = {name: _initialiser_name(name, values) for name, values in network.state_dict().items()}
    if missing := set(weights.values()) - stored:
        raise ModelError(f"the exporter did not keep the weights {sorted(missing)} under their names")
    description = {"format": FORMAT, "design": network.design, **about, "weights": weights}
    with replacing(path) as aside, zipfile.ZipFile(aside, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(description, indent=1))
        for name, graph in graphs.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.onnx"), graph.SerializeToString(), zipfile.ZIP_DEFLATED)


def load_network(path: Path) -> ListenerNetwork:
    """Read the network in a model file, ready to be trained further.

    The description's "weights" names the initialiser that holds each of the network's tensors. Format 1 has no such
    table, but its initialisers were named by the same rule.
    """
    about, graphs = read_model_file(path)
    stored = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor))
        for graph in graphs.values()
        for tensor in onnx.load_from_string(graph).graph.initializer
    }
    network = ListenerNetwork(about.get("design", 1))
    by_rule = {name: _initialiser_name(name, values) for name, values in network.state_dict().items()}
    try:
        network.load_state_dict({name: stored[key] for name, key in about.get("weights", by_rule).items()})
    except (KeyError, RuntimeError):
        raise ModelError(f"{path}: its network is not one that this release can train") from None
    return network.eval()


def _initialiser_name(name: str, values: Tensor) -> str:
    return f"network.{name}/half" if values.numel() > _HALVED_ABOVE else f"network.{name}"


def _export(
    step: nn.Module, inputs: dict[str, Tensor], state: list[Tensor], extra: list[str]
) -> onnx.ModelProto:
    """Export one step, which gives probabilities, an estimate, the `extra` outputs, and then its next state."""
    states = [f"state_{index}" for index in range(len(state))]
    for library in ("torch.onnx", "onnx_ir", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            step.eval(),
            (*inputs.values(), state),
            input_names=[*inputs, *states],
            output_names=["probabilities", "estimate", *extra, *(f"next_{name}" for name in states)],
            optimize=False,
            verbose=False,
        )
    assert program is not None
    return _compacted(quantised(_simplified(program.model_proto, set(step.state_dict()))))


def _simplified(model: onnx.ModelProto, weights: set[str]) -> onnx.ModelProto:
    """Fold constants and drop idle nodes, since a step's time goes mostly on the number of its nodes.

    The `weights` stand as inputs meanwhile, so that none is folded into another tensor and lost to `load_network`.
    """
    tensors = [tensor for tensor in model.graph.initializer if tensor.name in weights]
    input_count = len(model.graph.input)
    for tensor in tensors:
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
    # The full optimiser would also drop the tiny terms that keep silence finite, taking them for zero.
    onnxscript.optimizer.fold_constants(model, onnx_shape_inference=True)
    onnxscript.optimizer.remove_unused_nodes(model)
    del model.graph.input[input_count:]
    return model


def _compacted(model: onnx.ModelProto) -> onnx.ModelProto:
    """Drop unused tensors and the exporter's notes, and halve the large tensors."""
    graph = model.graph
    used = {name for node in graph.node for name in node.input}
    tensors, casts = [], []
    for tensor in graph.initializer:
        if tensor.name not in used:
            continue
        name, values = tensor.name, numpy_helper.to_array(tensor)
        if values.size > _HALVED_ABOVE:
            name, values = f"{tensor.name}/half", values.astype(np.float16)
            casts.append(onnx.helper.make_node("Cast", [name], [tensor.name], to=onnx.TensorProto.FLOAT))
        tensors.append(numpy_helper.from_array(values, name))
    # The notes hold the paths of the source files on the machine that trained it.
    for note_holder in [*graph.node, *graph.input, *graph.output]:
        del note_holder.metadata_props[:]
    bare = onnx.helper.make_graph([*casts, *graph.node], "step", graph.input, graph.output, tensors)
    return onnx.helper.make_model(bare, opset_imports=model.opset_import, ir_version=model.ir_version)
