"""The configuration of the detector's loss, importable without Keras."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LossConfig:
    """Anchor sampling and loss weights."""

    # Negatives per image: the larger of `min_negative_count` and `negative_ratio` per positive.
    min_negative_count: int = 128
    negative_ratio: float = 0.0
    # If True, use the highest-scoring negatives; otherwise sample them at random.
    mine_hard_negatives: bool = True
    # Positives per image, sampled at random; 0 uses all.
    max_positive_count: int = 0
    vertical_weight: float = 1.0
    side_weight: float = 0.5
    # The error at which the vertical smooth L1 loss changes from quadratic to linear.
    smooth_l1_beta: float = 1.0
