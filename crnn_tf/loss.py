"""The CTC loss, computed without a full softmax at every frame."""

import keras
from keras import ops

from crnn_tf.network import split_classifier
from crnn_tf.scan_ctc import compute_scan_ctc_loss
from ocr_core.config import Tensor
from ocr_core.layers import to_float32

_MASKED_LOG_PROBABILITY = -1e4
# Added to the log normalizer of a frame without a full softmax, so that skipping it lowers no loss.
_UNSCORED_FRAME_PENALTY = 3.0
# Added to the logits of character centers, so that they always get the full softmax.
_CENTER_PRIORITY = 100


@ops.custom_gradient
def _compute_log_sum_exp(x: Tensor) -> Tensor:
    """Reduce the last axis, sharing one softmax between the value and the gradient."""
    probabilities = ops.softmax(x)

    def compute_gradient(*arguments: Tensor, upstream: Tensor = None) -> Tensor:
        return probabilities * (arguments[0] if upstream is None else upstream)[..., None]

    return ops.max(x, axis=-1) - ops.log(ops.max(probabilities, axis=-1)), compute_gradient


def _compute_backend_ctc(labels: Tensor, scores: Tensor, lengths: Tensor) -> Tensor:
    frame_counts = ops.full_like(lengths, ops.shape(scores)[1])
    if keras.backend.backend() != "tensorflow":
        return ops.ctc_loss(labels, scores, lengths, frame_counts, mask_index=0)
    import tensorflow as tf

    # With the dense labels that Keras passes, TensorFlow's time is cubic in the line's length.
    # Its sparse kernel rejects an empty label, whose only path is all blanks.
    mask = tf.sequence_mask(tf.maximum(lengths, 1), tf.shape(labels)[1], tf.int32)
    sparse = tf.sparse.from_dense(labels * mask)
    masked_scores = tf.where((lengths > 0)[:, None, None], scores, 0.0)
    losses = tf.nn.ctc_loss(
        sparse, masked_scores, None, frame_counts, logits_time_major=False, blank_index=0
    )
    return tf.where(lengths > 0, losses, -tf.reduce_sum(tf.nn.log_softmax(scores)[..., 0], 1))


def compute_ctc_loss(
    nonblank_logits: Tensor, label_scores: Tensor, labels: Tensor, lengths: Tensor
) -> Tensor:
    """Return each row's negative log-likelihood, using only the classes in its label.

    Args:
        nonblank_logits: (batch, frames).
        label_scores: (batch, frames, label length) log-probabilities of the characters of the row's
            label, given non-blank.
        labels: (batch, label length) padded class indices.
        lengths: (batch,) label lengths without padding.
    """
    if keras.backend.backend() == "jax":
        return compute_scan_ctc_loss(nonblank_logits, label_scores, labels, lengths)
    label_length = ops.shape(labels)[1]
    label_indices = ops.arange(label_length, dtype="int32")
    # A repeated character must stay one class, so that CTC requires a blank between repeats.
    first_occurrence = ops.argmax(
        ops.cast(labels[:, :, None] == labels[:, None, :], "int32"), axis=-1
    )
    is_distinct = ops.logical_and(
        first_occurrence == label_indices, label_indices < lengths[:, None]
    )
    character_scores = ops.where(
        is_distinct[:, None, :],
        label_scores + ops.log_sigmoid(nonblank_logits)[..., None],
        _MASKED_LOG_PROBABILITY,
    )
    scores = ops.concatenate(
        [ops.log_sigmoid(-nonblank_logits)[..., None], character_scores], axis=-1
    )
    # The backends normalize over this subset of classes; the second term cancels that.
    return _compute_backend_ctc(first_occurrence + 1, scores, lengths) - ops.sum(
        _compute_log_sum_exp(scores), axis=-1
    )


def _classify_frames(classifier: keras.Layer, features: Tensor, frames: Tensor) -> Tensor:
    flat_features = ops.reshape(features, (-1, features.shape[-1]))
    return to_float32(classifier(ops.take(flat_features, frames, axis=0)))


class RecognizerLoss(keras.Model):
    """Maps a batch from `crnn_tf.inputs` to a per-character loss for each of `loss_names`.

    Args:
        network: The network to train.
        scored_fraction: The fraction of frames, by non-blank logit, that get the full softmax.
            1 makes the loss exact.
        teacher: A trained network with the same frame width and charset, for distillation.
    """

    def __init__(
        self,
        network: keras.Model,
        scored_fraction: float = 0.22,
        teacher: keras.Model | None = None,
    ) -> None:
        super().__init__(dtype="float32")
        self.body, self.classifier = split_classifier(network)
        self.scored_fraction = scored_fraction
        self.loss_names = ("ctc", "guide") if teacher is None else ("ctc", "guide", "teacher")
        if teacher is not None:
            teacher.trainable = False
            self.teacher_body, self.teacher_classifier = split_classifier(teacher)
        self.built = True

    def _compute_distillation_loss(
        self,
        image: Tensor,
        nonblank_logits: Tensor,
        scored_frames: Tensor,
        log_probabilities: Tensor,
    ) -> Tensor:
        """Return the per-frame cross-entropy to the teacher. The alignment loss aligns the two."""
        teacher_logits, features = self.teacher_body(image, training=False)
        teacher_nonblank = ops.sigmoid(to_float32(teacher_logits[..., 0]))
        probabilities = ops.softmax(
            _classify_frames(self.teacher_classifier, features, scored_frames)
        )
        character_term = ops.sum(probabilities * log_probabilities, axis=-1) * ops.take(
            ops.reshape(teacher_nonblank, (-1,)), scored_frames
        )
        return ops.sum(
            ops.binary_crossentropy(teacher_nonblank, nonblank_logits, from_logits=True)
        ) - ops.sum(character_term)

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        nonblank_logits, features = self.body(batch["image"], training=training)
        nonblank_logits = to_float32(nonblank_logits[..., 0])
        labels, lengths = batch["labels"], batch["lengths"]
        character_indices = batch["character_indices"]
        is_center = ops.cast(character_indices >= 0, "float32")

        frame_count = ops.shape(nonblank_logits)[0] * ops.shape(nonblank_logits)[1]
        scored_count = frame_count * round(100 * self.scored_fraction) // 100
        scored_frames = ops.top_k(
            ops.reshape(nonblank_logits + _CENTER_PRIORITY * is_center, (-1,)),
            scored_count,
            sorted=False,
        )[1]
        logits = _classify_frames(self.classifier, features, scored_frames)
        log_normalizer = _compute_log_sum_exp(logits)

        def scatter_to_frames(values: Tensor) -> Tensor:
            return ops.reshape(
                ops.scatter(scored_frames[:, None], values, (frame_count,)),
                ops.shape(nonblank_logits),
            )

        weights = ops.take(ops.transpose(to_float32(self.classifier.kernel)), labels, axis=0)
        label_scores = ops.einsum("btd,bld->btl", to_float32(features), weights)
        label_scores = label_scores + ops.take(to_float32(self.classifier.bias), labels)[:, None, :]
        estimated_normalizer = ops.logsumexp(label_scores, axis=-1) + _UNSCORED_FRAME_PENALTY
        is_scored = scatter_to_frames(ops.ones_like(log_normalizer)) > 0
        normalizer = ops.where(is_scored, scatter_to_frames(log_normalizer), estimated_normalizer)
        label_scores = label_scores - normalizer[..., None]

        # The alignment loss, logged as "guide", supervises the center frames of generated lines. It
        # shortens CTC's initial plateau, and yields the character positions used to split lines.
        character_term = ops.take_along_axis(
            label_scores, ops.maximum(character_indices, 0)[..., None], axis=-1
        )[..., 0]
        position_term = (
            ops.binary_crossentropy(is_center, nonblank_logits, from_logits=True)
            * batch["alignment_mask"]
        )
        alignment_loss = (
            ops.sum(position_term - character_term * is_center) * batch["alignment_weight"][0]
        )
        losses = {
            "ctc": ops.sum(compute_ctc_loss(nonblank_logits, label_scores, labels, lengths)),
            "guide": alignment_loss,
        }
        if "teacher" in self.loss_names:
            log_probabilities = logits - log_normalizer[:, None]
            losses["teacher"] = self._compute_distillation_loss(
                batch["image"], nonblank_logits, scored_frames, log_probabilities
            )
        character_count = ops.cast(ops.sum(lengths), "float32") + 1
        return {name: loss / character_count for name, loss in losses.items()}
