"""Convert ONNX files to float16 weights or to int8 arithmetic."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime import quantization

from ocr_core.samples import Array
from training.conversion.onnx_rewrites import optimize_graph

# Tensors with at most this many elements stay float32.
MAX_FLOAT32_ELEMENTS = 256


def convert_to_float16(path: Path) -> None:
    """Store the weights of the file at `path` as float16, with a cast back to float32."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if (
            tensor.data_type == onnx.TensorProto.FLOAT
            and np.prod(tensor.dims) > MAX_FLOAT32_ELEMENTS
        ):
            name = tensor.name
            tensor.CopyFrom(
                numpy_helper.from_array(
                    numpy_helper.to_array(tensor).astype(np.float16), f"{name}_half"
                )
            )
            model.graph.node.insert(
                0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.save(model, path)


class _CalibrationReader(quantization.CalibrationDataReader):
    def __init__(self, name: str, images: Sequence[Array]) -> None:
        self._feeds = iter([{name: image} for image in images])

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def _list_convolution_nodes(graph: onnx.GraphProto) -> list[str]:
    """Return the names of all convolutions but the head, and of the elementwise nodes after them."""
    names, output_names = [], set()
    for node in graph.node:
        follows_convolution = (
            node.op_type in ("Add", "Relu", "MaxPool") and node.input[0] in output_names
        )
        if follows_convolution or (node.op_type == "Conv" and "head_" not in node.name):
            names.append(node.name)
            output_names.update(node.output)
    return names


def quantize_to_int8(path: Path, calibration_inputs: Sequence[Array], quantize_lstm: bool) -> None:
    """Quantize the file at `path` in place: convolutions statically, dense layers dynamically.

    Dense layers keep float outputs, because 8 bits are too coarse for logits and offsets. Weights use
    7 bits (`reduce_range`), because 8-bit sums saturate on CPUs without VNNI.

    Args:
        path: A float32 ONNX file.
        calibration_inputs: Input batches that determine the activation ranges.
        quantize_lstm: If True, also quantize the LSTMs dynamically.
    """
    logging.disable(logging.WARNING)
    try:
        quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
        graph = onnx.load(path).graph
        quantization.quantize_static(
            path,
            path,
            _CalibrationReader(graph.input[0].name, calibration_inputs),
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_quantize=_list_convolution_nodes(graph),
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        quantization.quantize_dynamic(
            path, path, ["MatMul"] + ["LSTM"] * quantize_lstm, per_channel=True, reduce_range=True
        )
        optimize_graph(path)
    finally:
        logging.disable(logging.NOTSET)
