"""The detector's configuration."""

from dataclasses import dataclass

from ocr_core.config import ModelConfig

PAPER_ANCHOR_HEIGHTS = (11, 16, 22, 32, 46, 66, 94, 133, 189, 273)


@dataclass(frozen=True)
class DetectorConfig(ModelConfig):
    """The architecture, preprocessing and score threshold of a CTPN or an RPN."""

    kind = "detector"
    # In pixels. A CTPN anchor is one feature cell wide.
    anchor_heights: tuple[int, ...] = PAPER_ANCHOR_HEIGHTS
    lstm_units: tuple[int, ...] = ()
    # If True, the backbone features are concatenated with the BiLSTM's output.
    skip_connection: bool = False
    hidden_size: int = 512
    # An image is resized to `long_side` pixels. `mean` and `std` standardize RGB in [0, 1].
    long_side: int = 1280
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[float, float, float] = (1.0, 1.0, 1.0)
    score_threshold: float = 0.5
    # If True, the input must be a square of `square_side` pixels, as in a TFLite export.
    fixed_size: bool = False
    # One width per anchor height. If set, the network is an RPN that predicts whole lines.
    anchor_widths: tuple[int, ...] = ()

    @property
    def square_side(self) -> int:
        """`long_side` rounded up to a multiple of the horizontal stride."""
        return -(-self.long_side // self.stride[1]) * self.stride[1]
