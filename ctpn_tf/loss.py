"""The CTPN's three losses: classification, vertical regression and side refinement."""

import keras
from keras import ops

from ctpn_tf.anchors import ANCHOR_OUTPUT_COUNT, MAX_SIDE_OFFSET
from ctpn_tf.loss_config import LossConfig
from ctpn_tf.targets import NEGATIVE, POSITIVE
from ocr_core.config import Tensor

# In proposal widths.
SIDE_SMOOTH_L1_BETA = 0.5
_MASKED_PRIORITY = -1e9


def _compute_smooth_l1(error: Tensor, beta: float) -> Tensor:
    error = ops.abs(error)
    return ops.where(error < beta, 0.5 * error**2 / beta, error - 0.5 * beta)


def _select_top(priority: Tensor, is_candidate: Tensor, count: Tensor) -> Tensor:
    """Return a float mask of the `count` candidates with the highest `priority`."""
    priority = ops.stop_gradient(ops.where(is_candidate, priority, _MASKED_PRIORITY))
    count = ops.clip(ops.cast(count, "int32"), 1, ops.size(priority))
    if keras.backend.backend() == "jax":  # JAX requires a static k in top_k
        threshold = ops.take(ops.sort(priority), ops.size(priority) - count)
    else:
        threshold = ops.min(ops.top_k(priority, count, sorted=False)[0])
    return ops.cast(ops.logical_and(is_candidate, priority >= threshold), "float32")


class DetectorLoss(keras.Model):
    """Maps a batch from `ctpn_tf.inputs` to a scalar loss for each of `loss_names`."""

    loss_names = ("classification", "vertical", "side")

    def __init__(self, network: keras.Model, loss_config: LossConfig) -> None:
        super().__init__(dtype="float32")
        self.network, self.loss_config = network, loss_config
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        config = self.loss_config
        outputs = ops.reshape(
            self.network(batch["image"], training=training), (-1, ANCHOR_OUTPUT_COUNT)
        )
        labels = ops.reshape(batch["labels"], (-1,))
        offsets = ops.reshape(batch["offsets"], (-1, 4))
        sampling_keys, logits = ops.reshape(batch["sampling_keys"], (-1,)), outputs[:, 0]
        image_count = ops.cast(ops.shape(batch["image"])[0], "float32")

        positive_mask = ops.cast(labels == POSITIVE, "float32")
        if config.max_positive_count:
            positive_mask = _select_top(
                sampling_keys, labels == POSITIVE, config.max_positive_count * image_count
            )
        negative_count = ops.maximum(
            config.min_negative_count * image_count, config.negative_ratio * ops.sum(positive_mask)
        )
        selected = positive_mask + _select_top(
            logits if config.mine_hard_negatives else sampling_keys,
            labels == NEGATIVE,
            negative_count,
        )
        cross_entropy = ops.softplus(logits) - positive_mask * logits

        error = outputs[:, 1:] - offsets
        vertical_loss = ops.sum(_compute_smooth_l1(error[:, :2], config.smooth_l1_beta), axis=-1)
        # For a clipped target, any prediction at or above MAX_SIDE_OFFSET is correct.
        is_saturated = ops.logical_and(offsets[:, 2:] >= MAX_SIDE_OFFSET, error[:, 2:] > 0)
        side_loss = ops.mean(
            _compute_smooth_l1(ops.where(is_saturated, 0.0, error[:, 2:]), SIDE_SMOOTH_L1_BETA),
            axis=-1,
        )
        positive_weights = positive_mask / ops.maximum(ops.sum(positive_mask), 1)
        return {
            "classification": ops.sum(cross_entropy * selected) / ops.maximum(ops.sum(selected), 1),
            "vertical": config.vertical_weight * ops.sum(vertical_loss * positive_weights),
            "side": config.side_weight * ops.sum(side_loss * positive_weights),
        }
