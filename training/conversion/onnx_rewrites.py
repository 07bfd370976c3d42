"""Rewrites of an int8 ONNX graph that reduce its latency without changing its outputs."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ocr_core.samples import Array

# The best classes are searched in blocks of this size, if there are at least MIN_BLOCK_COUNT blocks.
CLASS_BLOCK_SIZE, MIN_BLOCK_COUNT = 64, 32
_PADDING_LOGIT = -1e4


def _add_constant(graph: onnx.GraphProto, name: str, value: Array) -> str:
    graph.initializer.append(numpy_helper.from_array(value, name))
    return name


def _find_producer(graph: onnx.GraphProto, name: str) -> onnx.NodeProto:
    return next(node for node in graph.node if name in node.output)


def _find_kernel(graph: onnx.GraphProto, conv: onnx.NodeProto) -> onnx.TensorProto:
    name = _find_producer(graph, conv.input[1]).input[0]
    return next(tensor for tensor in graph.initializer if tensor.name == name)


def _get_input_chain(graph: onnx.GraphProto, length: int) -> list[onnx.NodeProto]:
    """Return the first `length` nodes on the path from the graph's input."""
    chain, name = [], graph.input[0].name
    for _ in range(length):
        chain.append(next(node for node in graph.node if name in node.input))
        name = chain[-1].output[0]
    return chain


def _remove_input_quantization(graph: onnx.GraphProto) -> None:
    """Remove the cast, scale and quantize nodes if together they are the identity on uint8 input."""
    chain = _get_input_chain(graph, 5)
    op_types = [node.op_type for node in chain]
    if op_types != ["Cast", "Mul", "Transpose", "QuantizeLinear", "DequantizeLinear"]:
        return
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    if np.allclose(values[chain[1].input[1]], values[chain[3].input[1]]):
        chain[2].input[0], chain[4].input[0] = graph.input[0].name, chain[2].output[0]
        for index in (0, 1, 3):
            graph.node.remove(chain[index])


def _merge_pixels_into_channels(graph: onnx.GraphProto) -> None:
    """Reshape each kernel-wide run of input pixels into one pixel with more channels.

    Three channels vectorize poorly. Applies only if the first convolution's windows do not overlap.
    """
    transpose, _, conv = chain = _get_input_chain(graph, 3)
    if [node.op_type for node in chain] != ["Transpose", "DequantizeLinear", "Conv"]:
        return
    attributes = {attribute.name: attribute for attribute in conv.attribute}
    window, stride = attributes["kernel_shape"].ints, attributes["strides"].ints
    if window != stride:
        return
    tensor = _find_kernel(graph, conv)
    kernel = numpy_helper.to_array(tensor).transpose(0, 3, 1, 2)
    kernel = kernel.reshape(len(kernel), -1, window[0], 1)
    tensor.CopyFrom(numpy_helper.from_array(kernel, tensor.name))
    window[1] = stride[1] = 1
    shape = _add_constant(graph, "wide", np.array([0, 0, -1, kernel.shape[1]]))
    graph.node.insert(0, helper.make_node("Reshape", [transpose.input[0], shape], ["wide_pixels"]))
    transpose.input[0] = "wide_pixels"


def _apply_space_to_depth(graph: onnx.GraphProto) -> None:
    """Replace a first 4x4 convolution of stride 2 by SpaceToDepth and a 2x2 convolution.

    A single input channel vectorizes poorly.
    """
    _, quantize, _, conv = _get_input_chain(graph, 4)
    attributes = {attribute.name: list(attribute.ints) for attribute in conv.attribute}
    expected_attributes = {"kernel_shape": [4, 4], "strides": [2, 2], "pads": [1, 1, 1, 1]}
    if (
        quantize.op_type != "QuantizeLinear"
        or not expected_attributes.items() <= attributes.items()
    ):
        return
    tensor = _find_kernel(graph, conv)
    kernel = numpy_helper.to_array(tensor).reshape(-1, 2, 2, 2, 2).transpose(0, 2, 4, 1, 3)
    tensor.CopyFrom(numpy_helper.from_array(kernel.reshape(-1, 4, 2, 2), tensor.name))
    del conv.attribute[:]
    pads = _add_constant(graph, "margins", np.array([0, 0, 1, 1] * 2))
    node_index = list(graph.node).index(quantize)
    graph.node.insert(node_index, helper.make_node("Pad", [quantize.input[0], pads], ["padded"]))
    graph.node.insert(
        node_index + 1, helper.make_node("SpaceToDepth", ["padded"], ["blocks"], blocksize=2)
    )
    quantize.input[0] = "blocks"


def _pad_classes(graph: onnx.GraphProto, bias: onnx.TensorProto) -> None:
    """Append classes of probability 0 to the classifier, up to a multiple of CLASS_BLOCK_SIZE."""
    class_count = bias.dims[-1]
    for tensor in graph.initializer:
        if tensor.dims[-1:] == [class_count]:
            values = numpy_helper.to_array(tensor)
            widths = [(0, 0)] * (values.ndim - 1) + [(0, -class_count % CLASS_BLOCK_SIZE)]
            padded = np.pad(values, widths, "edge")
            if tensor.name == bias.name:
                padded[..., class_count:] = _PADDING_LOGIT
            tensor.CopyFrom(numpy_helper.from_array(padded, tensor.name))


def _search_classes_by_block(graph: onnx.GraphProto) -> None:
    """Restrict a classifier's TopK to the k blocks of classes that have the highest maxima.

    Those blocks contain the k best classes. ReduceMax is vectorized, and TopK is not.
    """
    softmax = next((node for node in graph.node if node.op_type == "Softmax"), None)
    if softmax is None:
        return
    top_k = next(node for node in graph.node if softmax.output[0] in node.input)
    bias_name = _find_producer(graph, softmax.input[0]).input[-1]
    bias = next((tensor for tensor in graph.initializer if tensor.name == bias_name), None)
    if bias is None:  # The converter removes a bias of zeros, as in an untrained network.
        return
    class_count = bias.dims[-1]
    if top_k.op_type != "TopK" or class_count < MIN_BLOCK_COUNT * CLASS_BLOCK_SIZE:
        return
    _pad_classes(graph, bias)
    shape = _add_constant(graph, "block_shape", np.array([0, -1, CLASS_BLOCK_SIZE]))
    size = _add_constant(graph, "block_size", np.array(CLASS_BLOCK_SIZE))
    last_axis = _add_constant(graph, "last_axis", np.array([-1]))
    last_class = _add_constant(graph, "last_class", np.array(class_count - 1))
    (scores, k), (best_scores, best_classes) = top_k.input, top_k.output
    nodes = [
        helper.make_node("Reshape", [scores, shape], ["class_blocks"]),
        helper.make_node("ReduceMax", ["class_blocks"], ["maxima"], axes=[-1], keepdims=0),
        helper.make_node("TopK", ["maxima", k], ["best_maxima", "best_blocks"]),
        helper.make_node("Unsqueeze", ["best_blocks", last_axis], ["block_indices"]),
        helper.make_node("GatherND", ["class_blocks", "block_indices"], ["selected"], batch_dims=1),
        helper.make_node("Flatten", ["selected"], ["shortlist"]),
        helper.make_node("TopK", ["shortlist", k], [best_scores, "shortlist_indices"]),
        helper.make_node("Div", ["shortlist_indices", size], ["block_ranks"]),
        helper.make_node("Mod", ["shortlist_indices", size], ["offsets"]),
        helper.make_node("GatherElements", ["best_blocks", "block_ranks"], ["owners"], axis=1),
        helper.make_node("Mul", ["owners", size], ["block_starts"]),
        helper.make_node("Add", ["block_starts", "offsets"], ["padded_classes"]),
        # A padding class can tie with a class whose probability underflows.
        helper.make_node("Min", ["padded_classes", last_class], [best_classes]),
    ]
    node_index = list(graph.node).index(top_k)
    del graph.node[node_index]
    for node in reversed(nodes):
        graph.node.insert(node_index, node)


def optimize_graph(path: Path) -> None:
    """Apply every applicable rewrite to the ONNX file at `path`, in place."""
    model = onnx.load(path)
    for rewrite in (
        _remove_input_quantization,
        _merge_pixels_into_channels,
        _apply_space_to_depth,
        _search_classes_by_block,
    ):
        rewrite(model.graph)
    del model.graph.value_info[:]
    onnx.save(model, path)
