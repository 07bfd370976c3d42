"""Recognize line images with a trained CRNN, in any model format."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from crnn_tf.config import RecognizerConfig
from crnn_tf.decoding import Frames
from crnn_tf.line_images import normalize_line
from ocr_core.config import Tensor
from ocr_core.runners import Runner, get_default_thread_count, open_model
from ocr_core.samples import Array
from ocr_core.tasks import SERIAL_POOL, TaskPool

LINE_GAP_PX = 24
# A line's frames start this far before its first pixel.
LEADING_MARGIN_PX = 8
# Lines are packed into a row until it reaches this width.
MIN_ROW_WIDTH_PX = 700


def load_inference_model(config: RecognizerConfig, path: Path) -> Tensor:
    """Return the exportable model with the weights of the .keras file at `path`."""
    from crnn_tf.network import InferenceModel, build_network

    network = build_network(config, portable=True)
    network.load_weights(path)
    return InferenceModel(network)


def _group_into_rows(lines: Iterable[Array]) -> Iterator[list[Array]]:
    row: list[Array] = []
    width = 0
    for line in lines:
        row.append(line)
        width += line.shape[1] + LINE_GAP_PX
        if width >= MIN_ROW_WIDTH_PX:
            yield row
            row, width = [], 0
    if row:
        yield row


class Recognizer:
    """Preprocessing, a model runner and the splitting of its output by line."""

    def __init__(
        self, config: RecognizerConfig, runner: Runner, pool: TaskPool = SERIAL_POOL
    ) -> None:
        self.config, self.runner, self.pool = config, runner, pool

    @classmethod
    def open(cls, path: Path, thread_count: int | None = None) -> Recognizer:
        """Load a recognizer in any format.

        Raises:
            ModelError: `path` is not a usable recognizer.
        """
        if path.suffix != ".onnx":
            return cls(*open_model(path, RecognizerConfig, load_inference_model, thread_count))
        # An LSTM is sequential within a row, so ONNX inference is parallelized over rows.
        pool = TaskPool(thread_count or get_default_thread_count())
        return cls(*open_model(path, RecognizerConfig, load_inference_model, 1), pool)

    def pack_row(self, lines: Sequence[Array]) -> tuple[Array, list[int]]:
        """Return `lines` normalized and packed into one row, as in training, and their x offsets."""
        stride, offsets, x = self.config.stride[1], [], 0
        for line in lines:
            offsets.append(x)
            x += line.shape[1] + LINE_GAP_PX - line.shape[1] % stride
        row = np.zeros((1, self.config.height, x, 1), np.float32)
        for offset, line in zip(offsets, lines, strict=True):
            row[0, :, offset : offset + line.shape[1], 0] = normalize_line(line, self.config)
        return row, offsets

    def _recognize_row(self, lines: Sequence[Array]) -> list[Frames]:
        row, offsets = self.pack_row(lines)
        outputs = self.runner(row)
        order = np.argsort(outputs[1])
        characters, frame_indices, nonblank_probabilities, probabilities = (
            output[order] for output in outputs
        )
        frame_width = self.config.frame_width
        boundaries = np.searchsorted(
            frame_indices,
            [(offset - LEADING_MARGIN_PX) // frame_width for offset in offsets] + [row.shape[2]],
        )
        return [
            Frames(
                self.config.charset,
                line.shape[1] / frame_width,
                frame_indices[begin:end] - offset // frame_width,
                nonblank_probabilities[begin:end],
                characters[begin:end],
                probabilities[begin:end],
            )
            for line, offset, begin, end in zip(
                lines, offsets, boundaries, boundaries[1:], strict=False
            )
        ]

    def recognize_lines(self, lines: Iterable[Array]) -> list[Frames]:
        """Return the frames of each line.

        Args:
            lines: Single-channel uint8 images of the model's height and any width. Inference
                overlaps with the consumption of a lazy iterable.
        """
        rows = self.pool.map_items(self._recognize_row, _group_into_rows(lines))
        return [frames for row in rows for frames in row]
