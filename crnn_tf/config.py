"""The recognizer's configuration."""

from dataclasses import dataclass

from ocr_core.config import ModelConfig


@dataclass(frozen=True)
class RecognizerConfig(ModelConfig):
    """The architecture, character set and preprocessing of a CRNN. Lengths are in pixels."""

    kind = "recognizer"
    charset: str
    height: int = 32
    frame_width: int = 4
    # Each column of features is projected to this size; 0 disables the projection.
    column_size: int = 0
    lstm_units: tuple[int, ...] = ()
    # If True, the column features are concatenated with the BiLSTM's output.
    skip_connection: bool = False
    # The size of a frame's features before the classifier; 0 disables the bottleneck.
    bottleneck_size: int = 128
    binarize: bool = False
    # If not empty, the backbone is a ConvNeXt: each of `convolutions` begins a stage of this many blocks.
    convnext_depths: tuple[int, ...] = ()
