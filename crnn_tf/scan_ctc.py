"""A CTC loss whose forward and backward recursions share one scan, for JAX.

Keras's JAX implementation scans the frames once for the value and again for the gradient. Here the
gradient comes from the state posteriors, so the scan is not differentiated.
"""

from keras import ops

from ocr_core.config import Tensor

_LOG_ZERO = -1e9
_BLANK_CLASS = -1
_UNROLLED_FRAME_COUNT = 4


def _interleave_blanks(blanks: Tensor, characters: Tensor) -> Tensor:
    """Return the 2n + 1 CTC states along the last axis. Both arguments have the shape (..., n)."""
    pairs = ops.reshape(ops.stack([blanks, characters], -1), (*characters.shape[:-1], -1))
    return ops.concatenate([pairs, blanks[..., :1]], -1)


def compute_scan_ctc_loss(
    nonblank_logits: Tensor, label_scores: Tensor, labels: Tensor, lengths: Tensor
) -> Tensor:
    """Return the result of `crnn_tf.loss.compute_ctc_loss`, for arguments of static shapes."""
    blank_scores = ops.broadcast_to(
        ops.log_sigmoid(-nonblank_logits)[..., None], label_scores.shape
    )
    character_scores = label_scores + ops.log_sigmoid(nonblank_logits)[..., None]
    # (frames, batch, states)
    emissions = ops.swapaxes(_interleave_blanks(blank_scores, character_scores), 0, 1)
    states, last_state = ops.arange(emissions.shape[-1]), 2 * lengths[:, None]
    constant_emissions = ops.where(states <= last_state, ops.stop_gradient(emissions), _LOG_ZERO)

    # The backward recursion is the forward one with frames and states reversed.
    classes = _interleave_blanks(ops.full_like(labels, _BLANK_CLASS), labels)
    classes = ops.stack([classes, classes[:, ::-1]])
    can_skip = ops.not_equal(classes, ops.roll(classes, 2, -1))
    start_states = ops.stack([ops.zeros_like(last_state), states[-1] - last_state])
    initial_scores = ops.where(ops.equal(states, start_states), 0.0, _LOG_ZERO)

    def advance_frame(previous: Tensor, frame_emissions: Tensor) -> tuple[Tensor, Tensor]:
        padded = ops.pad(previous, ((0, 0), (0, 0), (2, 0)), constant_values=_LOG_ZERO)
        sources = [previous, padded[..., 1:-1], ops.where(can_skip, padded[..., :-2], _LOG_ZERO)]
        current = ops.maximum(ops.logsumexp(ops.stack(sources), 0) + frame_emissions, _LOG_ZERO)
        return current, current

    both_emissions = ops.stack([constant_emissions, constant_emissions[::-1, :, ::-1]], 1)
    _, path_scores = ops.scan(
        advance_frame, initial_scores, both_emissions, unroll=_UNROLLED_FRAME_COUNT
    )
    joint_scores = path_scores[:, 0] + path_scores[::-1, 1, :, ::-1] - constant_emissions
    # This term has the loss's gradient, and the other its value.
    surrogate = -ops.sum(ops.softmax(joint_scores) * emissions, (0, 2))
    return (surrogate - ops.stop_gradient(surrogate)) - ops.logsumexp(joint_scores[0], -1)
