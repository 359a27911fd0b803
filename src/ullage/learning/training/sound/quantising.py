"""Rewrites a graph's large matrix products to run on 8-bit integers.

A live step reads every weight once, so its time goes on memory. As bytes, the weights stay in a processor's cache. The
graph still stores floats, from which it can be trained further: ONNX Runtime rounds them once, as it loads the graph.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

_LARGE_ABOVE = 70_000
# Seven bits, since processors with AVX2 alone add pairs of products in 16 bits, which eight could overflow.
_LARGEST_INTEGER = 63
_DOMAIN = "com.microsoft"


def quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """Replace each LSTM, and each product with a large matrix, by its integer form. `model` must hold its shapes."""
    shapes = {
        value.name: [size.dim_value for size in value.type.tensor_type.shape.dim]
        for value in model.graph.value_info
    }
    nodes = []
    for node in model.graph.node:
        if node.op_type == "LSTM":
            nodes += _lstm(node, shapes[node.input[1]][1])
        elif node.op_type == "MatMul" and math.prod(shapes.get(node.input[1], [])) > _LARGE_ABOVE:
            nodes += _product(node)
        else:
            nodes.append(node)
    graph = model.graph
    rewritten = helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    operators = [*model.opset_import, helper.make_opsetid(_DOMAIN, 1)]
    return helper.make_model(rewritten, opset_imports=operators, ir_version=model.ir_version)


def _product(node: NodeProto) -> list[NodeProto]:
    values, weights = node.input
    inputs = [values, f"{weights}/bytes", f"{weights}/scale"]
    return [
        *_rounding(weights),
        helper.make_node("DynamicQuantizeMatMul", inputs, node.output, domain=_DOMAIN),
    ]


def _lstm(node: NodeProto, gates: int) -> list[NodeProto]:
    """The integer LSTM takes its two matrices transposed, and then a scale and a zero for each of their columns."""
    values, from_input, from_state, *rest = node.input
    zeros = f"{from_input}/zeros"
    nodes = [_constant(zeros, np.zeros((1, gates), np.int8))]
    matrices, scales = [], []
    for weights in (from_input, from_state):
        turned = f"{weights}/turned"
        nodes += [helper.make_node("Transpose", [weights], [turned], perm=[0, 2, 1]), *_rounding(turned)]
        matrices.append(f"{turned}/bytes")
        scales += [f"{turned}/scale", zeros]
    # The biases, the lengths, the two parts of the state and the peepholes keep their five places.
    inputs = [values, *matrices, *rest, *[""] * (5 - len(rest)), *scales]
    size = gates // 4
    return [
        *nodes,
        helper.make_node("DynamicQuantizeLSTM", inputs, node.output, domain=_DOMAIN, hidden_size=size),
    ]


def _rounding(weights: str) -> list[NodeProto]:
    """Make the nodes that give `weights`/bytes, and `weights`/scale with a scale for each column."""

    def step(operator: str, inputs: list[str], output: str, **attributes: Any) -> NodeProto:
        names = [f"{weights}/{name}" if name else weights for name in inputs]
        return helper.make_node(operator, names, [f"{weights}/{output}"], **attributes)

    return [
        _constant(f"{weights}/rows", np.array([-2])),
        _constant(f"{weights}/limit", np.array(_LARGEST_INTEGER, np.float32)),
        step("Abs", [""], "sizes"),
        step("ReduceMax", ["sizes", "rows"], "largest", keepdims=0),
        step("Div", ["largest", "limit"], "scale"),
        step("Div", ["", "scale"], "scaled"),
        step("Round", ["scaled"], "rounded"),
        step("Cast", ["rounded"], "bytes", to=TensorProto.INT8),
    ]


def _constant(name: str, values: np.ndarray) -> NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(values))
